"""`predict FILE` and `train FILE`, beside only parsing the file with the library that they use.

`predict` is timed in this process with its kernels loaded, from the file to CSV on a null device.
`train` is timed as a whole process, less the `train_seconds` that it reports. All are CPU times.
"""

import json
import os
import resource
import subprocess
import sys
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

from benchmarks.speed.row import Row
from paretostream.cli.predict import predict

START_UP_SECONDS = 3
# Rows, columns of numbers, columns of text.
SHAPES = {
    "small": (2_000, 8, 2),
    "narrow": (500_000, 8, 0),
    "text": (150_000, 15, 25),
    "wide": (10_000, 300, 0),
}
WORDS = np.array([f"category {number:02}" for number in range(30)])


def generate(rows: int, numbers: int, texts: int) -> pa.Table:
    random = np.random.default_rng(0)
    columns = {f"n{n}": random.normal(50, 20, rows).round(n % 4) for n in range(numbers)}
    columns |= {f"t{n}": random.choice(WORDS[: 3 + n], rows) for n in range(texts)}
    rare = columns["n0"] + columns["n1"] + random.normal(0, 10, rows) > 150
    return pa.table(columns | {"class": np.where(rare, "fraud", "ok")})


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


def train(path: Path, model: Path) -> float:
    """The CPU seconds of the process that were not spent learning."""
    command = [sys.executable, "-m", "paretostream", "train", path, "--model", model, "--json"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    figures = json.loads(subprocess.check_output(command))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before - figures["train_seconds"]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("w") as nowhere:
        model = Path(folder, "model.json")
        for shape, (rows, numbers, texts) in SHAPES.items():
            table = generate(rows, numbers, texts)
            for suffix, (write, parse, library) in FORMATS.items():
                path = Path(folder, f"rows.{suffix}")
                write(table, path)
                case = f"{suffix}, {rows:,} rows of {numbers} numbers and {texts} texts"
                parsing = seconds(partial(parse, path))
                if not model.exists():
                    train(path, model)  # Leaves the kernels compiled.
                if suffix == "csv" or shape == "text":
                    allowed, peer = parsing + START_UP_SECONDS, f"{library} and 3 s"
                    ours = rows / train(path, model)
                    yield Row("`train FILE`", case, ours, rows / allowed, peer, "rows/s", 1)
                with redirect_stdout(nowhere):
                    ours = rows / seconds(partial(predict, model, path))
                yield Row("`predict FILE`", case, ours, rows / parsing, library, "rows/s", 0.5)
