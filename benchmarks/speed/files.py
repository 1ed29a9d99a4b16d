"""`predict FILE` and `train FILE`, beside only parsing the file with the library that they use.

`predict` is timed in this process with its kernels loaded, from the file to CSV on a null device.
`train` is timed as a whole process, less the `train_seconds` that it reports. All are CPU times.
The model is the default learner's, from the same rows. Peak memory is that of the whole command.
The peer parses every column, while `predict` skips those of a Parquet file that it does not read.
"""

import gc
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks import usage
from benchmarks.speed.row import Row
from paretostream.cli.predict import predict
from paretostream.records.limits import YOUNG_OBJECTS
from paretostream.sbb.learner import compile_kernels

START_UP_SECONDS = 3
# Rows, columns of numbers, columns of text.
SHAPES = {
    "small": (2_000, 8, 2),
    "narrow": (500_000, 8, 0),
    "text": (100_000, 15, 25),
    "wide": (10_000, 300, 0),
    "nested": (100_000, 12, 4),
}
WORDS = np.array([f"category {number:02}" for number in range(30)])


def generate(rows: int, numbers: int, texts: int) -> pa.Table:
    random = np.random.default_rng(0)
    columns = {f"n{n}": random.normal(50, 20, rows).round(n % 4) for n in range(numbers)}
    columns |= {f"t{n}": random.choice(WORDS[: 3 + n], rows) for n in range(texts)}
    rare = columns["n0"] + columns["n1"] + random.normal(0, 10, rows) > 150
    return pa.table(columns | {"class": np.where(rare, "fraud", "ok")})


def nested(table: pa.Table) -> pa.Table:
    """With the features in two objects, one inside the other."""
    names = table.column_names[:-1]
    inner = table.select(names[::2]).to_struct_array()
    outer = table.select(names[1::2]).append_column("card", inner).to_struct_array()
    return pa.table({"payment": outer, "class": table["class"]})


def write_json_lines(table: pa.Table, path: Path) -> None:
    with path.open("wb") as file:
        for rows in table.to_batches(5000):
            file.write(msgspec.json.Encoder().encode_lines(rows.to_pylist()))


def parse_csv(path: Path) -> None:
    for _ in pyarrow.csv.open_csv(path, pyarrow.csv.ReadOptions(use_threads=False)):
        pass


def parse_json_lines(path: Path) -> None:
    decoder = msgspec.json.Decoder()
    with path.open("rb") as file:
        while text := file.read(1 << 19) + file.readline():
            decoder.decode_lines(text)


def parse_parquet(path: Path) -> None:
    for _ in pyarrow.parquet.ParquetFile(path).iter_batches(use_threads=False):
        pass


FORMATS = {
    "csv": (pyarrow.csv.write_csv, parse_csv, "pyarrow.csv"),
    "jsonl": (write_json_lines, parse_json_lines, "msgspec"),
    "parquet": (pyarrow.parquet.write_table, parse_parquet, "pyarrow.parquet"),
}


def seconds(work: Callable[[], None]) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def train_row(path: Path, model: Path, case: str, rows: int, parsing: float, library: str) -> Row:
    used = usage.run("train", path, "--model", model, "--json")
    ours = rows / (used.seconds - json.loads(used.output)["train_seconds"])
    peer = rows / (parsing + START_UP_SECONDS)
    return Row("`train FILE`", case, ours, peer, f"{library} and 3 s", "rows/s", 1, used.peak_mb)


def predict_row(path: Path, model: Path, case: str, rows: int, parsing: float, library: str) -> Row:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        ours = rows / seconds(partial(predict, model, path))
    peak = usage.run("predict", model, path).peak_mb
    return Row("`predict FILE`", case, ours, rows / parsing, library, "rows/s", 0.5, peak)


def measure() -> Iterator[Row]:
    gc.set_threshold(YOUNG_OBJECTS)  # As the command line does, and for the peers alike.
    compile_kernels()
    with tempfile.TemporaryDirectory() as folder:
        for shape, (rows, numbers, texts) in SHAPES.items():
            table, model = generate(rows, numbers, texts), Path(folder, f"{shape}.json")
            for suffix in {"nested": ["jsonl"], "small": ["csv"]}.get(shape, FORMATS):
                write, parse, library = FORMATS[suffix]
                path = Path(folder, f"rows.{suffix}")
                write(nested(table) if shape == "nested" else table, path)
                case = f"{shape} {suffix}, {rows:,} rows of {numbers} numbers and {texts} texts"
                given = (path, model, case, rows, seconds(partial(parse, path)), library)
                if not model.exists() or shape == "text":
                    yield train_row(*given)
                yield predict_row(*given)
