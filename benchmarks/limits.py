"""Time and memory of the file commands at ten times a usual size, and past the limits.

python -m benchmarks.limits    # rewrites the tables in docs/limits.md
"""

import gzip
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks import usage
from benchmarks.speed.table import machine
from paretostream.sbb.learner import compile_kernels

PAGE = Path(__file__).parents[1] / "docs" / "limits.md"
USUAL = {"rows": 50_000, "fields": 40, "categories": 1_000, "classes": 5}
GIGABYTE = 1 << 30
# A file's start, and what then repeats for a gigabyte.
ENDLESS = {
    "One JSON record": (b'{"a":"', b"x"),
    "One JSON array": (b"[", b'{"a":1,"class":1},'),
    "Nested objects": (b"", b'{"a":'),
    "A CSV header": (b"", b"a,"),
    "A CSV cell with an open quote": (b'a,class\n1,x\n2,"', b"text\n"),
    "Thousands of labels": (b"a,class\n", b"".join(b"1,%d\n" % n for n in range(5000))),
    "Ids as JSON keys": (b"", b"".join(b'{"u%d":1,"class":1}\n' % n for n in range(50_000))),
}


def generate(rows: int, fields: int, categories: int, classes: int) -> pa.Table:
    """A quarter of the fields are text. The class follows two numbers, with noise."""
    random = np.random.default_rng(0)
    words = np.array([f"word {number}" for number in range(categories)])
    columns = {
        f"f{n}": random.choice(words, rows) if n % 4 == 3 else random.normal(size=rows).round(3)
        for n in range(fields)
    }
    ranks = (columns["f0"] + columns["f1"] + random.normal(0, 0.1, rows)).argsort().argsort()
    return pa.table(columns | {"class": ranks * classes // rows})


def growth(folder: Path) -> Iterator[str]:
    yield "| File | `train` | `predict` | `inspect` |\n|---|--:|--:|--:|"
    cases = {", ".join(f"{size:,} {what}" for what, size in USUAL.items()): USUAL}
    cases |= {f"{10 * size:,} {what}": USUAL | {what: 10 * size} for what, size in USUAL.items()}
    file, model = folder / "rows.csv", folder / "model.json"
    for case, sizes in cases.items():
        pyarrow.csv.write_csv(generate(**sizes), file)
        commands = ("train", file, "--model", model), ("predict", model, file), ("inspect", file)
        yield f"| {case} | {' | '.join(_figures(usage.run(*command)) for command in commands)} |"


def refusals(folder: Path) -> Iterator[str]:
    yield "| A gigabyte, gzipped, of | `train` refuses it in |\n|---|--:|"
    file = folder / "endless.gz"
    for case, (start, piece) in ENDLESS.items():
        block = piece * ((16 << 20) // len(piece))
        file.write_bytes(gzip.compress(start) + gzip.compress(block, 1) * (GIGABYTE // len(block)))
        used = usage.run("train", file, "--model", folder / "model.json", check=False)
        if not re.fullmatch(r"error: .*\n", used.errors):
            raise RuntimeError(f"{case} was not refused in one line: {used.errors}")
        print(used.errors, end="")
        yield f"| {case} | {_figures(used)} |"


def _figures(used: usage.Usage) -> str:
    return f"{used.seconds:.1f} s, {used.peak_mb:,.0f} MB"


def main() -> None:
    compile_kernels()
    with tempfile.TemporaryDirectory() as folder:
        tables = ["\n".join(table(Path(folder))) for table in (growth, refusals)]
    text = "\n\n".join([*tables, f"CPU time and peak resident memory, on {machine()}."])
    print(text)
    place = r"(?s)(?<=<!-- measured -->\n).*(?=<!-- end of measured -->)"
    PAGE.write_text(re.sub(place, f"{text}\n", PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
