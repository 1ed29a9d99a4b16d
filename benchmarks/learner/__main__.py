"""The default profile beside its peers: every table of docs/results.md.

    python -m benchmarks.learner [SECTION...]

Each section rewrites its own table. Electricity and Weather need PARETOSTREAM_DATA.
"""

import argparse
import re
from pathlib import Path

from benchmarks.learner import ablation, budget, detection, drift, hazards, resources
from paretostream.sbb.learner import compile_kernels
from paretostream.sbb.settings import Settings

PAGE = Path(__file__).parents[2] / "docs" / "results.md"
SECTIONS = {
    "detection": detection.named_sets,
    "small": detection.small_sets,
    "noise": detection.noisy_labels,
    "drift": drift.real_streams,
    "recovery": drift.recovery,
    "hazards": hazards.misleading_fields,
    "order": hazards.file_order,
    "calibration": detection.calibration,
    "budget": budget.false_alarms,
    "speed": resources.speed,
    "memory": resources.memory,
    "ablation": ablation.parts,
}


def write(name, header, *rows):
    rule = ["---", *["--:"] * (len(header) - 1)]
    table = "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, rule, *rows))
    print(table, flush=True)
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    PAGE.write_text(re.sub(f"(?s){start}.*{end}", lambda _: start + table + end, PAGE.read_text()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    compile_kernels(Settings())
    for name in chosen:
        write(name, *SECTIONS[name]())
