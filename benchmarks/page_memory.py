"""Peak memory of `train --learner page-gp` on KDD99, and on a file of ten times its rows."""

import gzip
import json
import tempfile
from pathlib import Path

from benchmarks import usage
from paretostream.experiments.subsets.protocol import BASIC_FIELDS
from paretostream.pagegp.training import compile_kernels
from paretostream_producer.datasets import locate

OPTIONS = f"--learner page-gp --features {BASIC_FIELDS.replace(' ', ',')} --taps 8 --tap-stride 4"


def write_copies(path: Path, copies: int) -> None:
    """The paper's task: normal or attack."""
    with gzip.open(locate("kdd99").train) as source, path.open("wb") as file:
        header = source.readline()
        file.write(header)
        for _ in range(copies):
            source.seek(len(header))
            for line in source:
                row, _, label = line.rpartition(b",")
                file.write(row + (b",normal\n" if label == b"normal\n" else b",attack\n"))


def measure(file: Path) -> str:
    model = file.with_suffix(".json")
    used = usage.run("train", file, "--json", "--model", model, *OPTIONS.split())
    return f"| {json.loads(used.output)['rows']:,} | {used.peak_mb:.0f} | {used.seconds:.1f} |"


def main() -> None:
    # Compiling takes more memory than training does, so it must not happen in a measured run.
    compile_kernels()
    print("| Rows | Peak memory, MB | CPU seconds, whole process |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            write_copies(file := Path(folder, "kdd99.csv"), copies)
            print(measure(file), flush=True)


if __name__ == "__main__":
    main()
