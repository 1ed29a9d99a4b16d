"""Do exported Python and SQL agree with `predict` on every test row of the five data sets?

PARETOSTREAM_DATA=FOLDER python -m benchmarks.exports [--sets NAME…] [--learners NAME…]

Models come from the `train`, `export` and `predict` commands. Each engine gets the file's cells as
text, so the exports do their own typing. Rows that repeat, as most of KDD99's do, are run once.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from paretostream.model.file import load
from paretostream.records.files.reading import read_batches
from paretostream_producer.datasets import locate
from tests.support import databases

SETS = ("shuttle", "thyroid", "adult", "census", "kdd99")
LEARNERS = {
    "default": ["--shuffle"],
    "paper": ["--shuffle", "--profile", "paper"],
    "page-gp": ["--learner", "page-gp"],
}
NEAR_TIE = 1e-4
"""Only SQL may differ, only for the default profile, and only where the lead is less than this."""


def command(*arguments):
    line = [sys.executable, "-m", "paretostream", *map(str, arguments)]
    return subprocess.check_output(line, text=True)


def leads(model, file):
    batches = read_batches(file, model.schema, labelled=False)
    bids = np.sort(np.concatenate([model.bids(batch) for batch in batches]) + model.offsets)
    return bids[:, -1] - bids[:, -2]


def distinct_rows(file, fields):
    """The distinct rows of those columns as text, and each row's place among them."""
    columns = duckdb.read_csv(str(file), all_varchar=True).select(*map(databases.quoted, fields))
    seen = {}
    places = [seen.setdefault(row, len(seen)) for row in columns.fetchall()]
    return pa.table(list(map(list, zip(*seen, strict=True))), names=list(fields)), places


def in_python(code, table):
    module = {}
    exec(code, module)
    return [module["predict"](row) for part in table.to_batches(10_000) for row in part.to_pylist()]


def in_database(engine, query, table):
    with engine(table) as run:
        return [label for (label,) in run(query)]


def compare(name, learner, engines, path):
    """Prints a row of the table. Returns the number of answers that differ, near ties aside."""
    train, test = locate(name)
    command("train", train, "--model", path, *LEARNERS[learner])
    answers = csv.DictReader(command("predict", path, test).splitlines())
    expected = [answer["prediction"] for answer in answers]
    model = load(path)
    near = leads(model, test) < NEAR_TIE
    table, places = distinct_rows(test, model.fields)
    code, query = (command("export", path, "--to", language) for language in ("python", "sql"))
    cells, faults = [], 0
    for engine in [None, *engines]:
        started = time.perf_counter()
        labels = in_database(engine, query, table) if engine else in_python(code, table)
        differ = np.array(labels).astype(str)[places] != expected
        faults += np.count_nonzero(differ & ~near if engine and learner == "default" else differ)
        cells.append(f"{differ.sum()} ({time.perf_counter() - started:.0f} s)")
    print(f"| {name} | {learner} | {len(places):,} | {' | '.join(cells)} |", flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    options = parser.parse_args()
    print("| Data | Learner | Rows | Differ in Python | DuckDB | SQLite | PostgreSQL |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, databases.postgresql() as in_postgresql:
        engines = [databases.in_duckdb, databases.in_sqlite, in_postgresql]
        faults = sum(
            compare(name, learner, engines, Path(folder) / "model.json")
            for name in options.sets
            for learner in options.learners
        )
    print(f"\n{faults} answers differ beyond the tolerance.")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
