import csv
import datetime
import decimal
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretostream.errors import UserError
from paretostream.records.batch import Batch
from paretostream.records.columns import ColumnReader
from paretostream.records.decode import from_records
from paretostream.records.files.reading import read_lines
from paretostream.records.schema import Schema
from paretostream.records.tables import from_table
from tests.support.rows import decoded, labels_of, read, rows_of

READINGS = {
    "12.5": 12.5,
    " -3 ": -3.0,
    "+.5e1": 5.0,
    "007": 7.0,
    "1700000000001": 1700000000001.0,
    "TRUE": 1.0,
    "false": 0.0,
    "": None,
    "?": None,
    "NaN": None,
    "-inf": None,
    "1e999": None,
    "NA": "NA",
    " SE ": "SE",
    "Umea\u030a": "Ume\xe5",
    "1_000": "1_000",
    "0x10": "0x10",
    "nan(1)": "nan(1)",
    "١٢": "١٢",
    "1,5": "1,5",
    "x" * 300: "x" * 256,
}


def through_csv(values, folder, **schema):
    with (folder / "rows.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("v", "class"), *((value, "a") for value in values)])
    return read(folder / "rows.csv", **schema)


def through_parquet(values, folder, **schema):
    pq.write_table(pa.table({"v": values}), folder / "rows.parquet")
    return read(folder / "rows.parquet", labelled=False, **schema)


def through_produced_lines(values, folder, **schema):
    through_csv(values, folder)
    lines = [line for lines in read_lines(folder / "rows.csv") for line in lines]
    return decoded(*lines, **schema).batch


DOORS = {
    "json": lambda values, _, **schema: decoded(*({"v": v} for v in values), **schema).batch,
    "objects": lambda values, _, **schema: (
        from_records([{"v": v} for v in values], Schema(**schema), labelled=False).batch
    ),
    "csv": through_csv,
    "lines": through_produced_lines,
    "parquet": through_parquet,
    "pandas": lambda values, _, **schema: from_table(pd.DataFrame({"v": values}), Schema(**schema)),
    "polars": lambda values, _, **schema: from_table(pl.DataFrame({"v": values}), Schema(**schema)),
    "array": lambda values, _, **schema: from_table(np.array([values]).T, Schema(**schema), ["v"]),
}


def values_of(batch):
    return [row.get("v") for row in rows_of(batch)]


@pytest.mark.parametrize("door", DOORS)
def test_text_reads_the_same_through_every_door_alone_or_among_others(door, tmp_path):
    assert values_of(DOORS[door](list(READINGS), tmp_path)) == list(READINGS.values())
    alone = [values_of(DOORS[door]([text], tmp_path))[0] for text in READINGS]
    assert alone == list(READINGS.values())


@pytest.mark.parametrize("door", DOORS)
def test_stray_text_among_many_numbers_retypes_no_other_value(door, tmp_path):
    batch = DOORS[door]([*map(str, range(100)), "oops", "?", " 7"], tmp_path)
    assert values_of(batch) == [*range(100), "oops", None, 7]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("values", [[7, 2**60 + 1], ["07", str(2**60 + 1)]])
def test_categorical_numbers_become_exact_categories(door, values, tmp_path):
    batch = DOORS[door](values, tmp_path, categorical=("v",))
    assert values_of(batch) == ["7", str(2**60 + 1)]


@pytest.mark.parametrize("door", DOORS)
def test_numbers_that_are_not_finite_are_missing(door, tmp_path):
    values = [1.5, float("inf"), float("-inf"), float("nan"), -float("nan")]
    assert values_of(DOORS[door](values, tmp_path)) == [1.5, None, None, None, None]


@pytest.mark.parametrize("door", DOORS)
def test_booleans_are_one_and_zero(door, tmp_path):
    assert values_of(DOORS[door]([True, False], tmp_path)) == [1, 0]


@settings(max_examples=300)
@given(st.text("0123456789+-.eEnaif xd_,\n", max_size=7), st.sampled_from([0, 40]))
def test_arrow_reads_as_numbers_only_what_the_rule_does(text, others):
    values, texts = [*map(str, range(others)), text], {}
    cells = ColumnReader(categorical=False).cells(pa.array(values), texts)
    by_arrow = values_of(Batch(("v",), cells[np.newaxis], texts))
    assert by_arrow == values_of(decoded(*({"v": value} for value in values)).batch)


def test_integer_too_large_for_a_float_is_missing():
    assert values_of(decoded({"v": 1}, {"v": 10**400}, {"v": 10**30}).batch) == [1, None, 1e30]


def test_nested_parquet_columns_flatten_as_json_does(tmp_path):
    records = [
        {"user": {"age": 30, "home": {"town": "Umeå"}}, "items": [1, 2], "class": True},
        {"user": None, "items": [], "class": False},
    ]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "rows.parquet")
    expected = [{"user.age": 30, "user.home.town": "Umeå", "items": 2}, {"items": 0}]
    batch = read(tmp_path / "rows.parquet")
    assert rows_of(batch) == expected == rows_of(decoded(*records).batch)
    assert labels_of(batch) == ["True", "False"]
    [lines] = read_lines(tmp_path / "rows.parquet")
    assert rows_of(decoded(*lines).batch) == expected
    assert json.loads(lines[0])["class"] is True


def test_parquet_map_counts_as_its_length(tmp_path):
    tags = pa.array([[("a", "x"), ("b", "y")], None], pa.map_(pa.string(), pa.string()))
    assert values_of(through_parquet(tags, tmp_path)) == [2, None]


def test_frames_with_their_own_types_follow_the_rule():
    columns = {"day": [datetime.date(2024, 1, 2), None], "sum": [decimal.Decimal("1.10"), None]}
    pandas = pd.DataFrame(columns).assign(
        count=pd.array([3, None], "Int64"), kind=pd.Categorical(["a", None])
    )
    polars = pl.DataFrame({**columns, "count": [3, None], "kind": ["a", None]})
    polars = polars.cast({"kind": pl.Categorical})
    for frame in (pandas, polars, polars.to_arrow()):
        expected = [{"day": "2024-01-02", "sum": 1.1, "count": 3, "kind": "a"}, {}]
        assert rows_of(from_table(frame, Schema())) == expected


def test_table_with_repeated_names_is_refused():
    with pytest.raises(UserError, match="distinct names"):
        from_table(pd.DataFrame([[1, 2]], columns=["a", "a"]), Schema())
