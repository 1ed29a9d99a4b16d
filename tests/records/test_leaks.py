from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from paretostream.records.files.reading import read_batches
from paretostream.records.inspection.leaks import find_leaks
from paretostream.records.inspection.survey import first_rows, survey
from paretostream.records.schema import Schema
from paretostream.records.shuffle import permutation
from paretostream.records.tables import from_table
from paretostream_producer.datasets import BUNDLED_SHUTTLE

ROWS = 20_000


def labelled(columns, fraud):
    batch = from_table(pd.DataFrame(columns), Schema())
    return replace(batch, classes=["ok", "fraud"], labels=fraud.astype(np.int32))


@pytest.mark.parametrize("share", [0.002, 0.3])
def test_planted_leaks_are_flagged_and_honest_fields_are_not(share):
    random = np.random.default_rng(0)
    fraud, noise = random.random(ROWS) < share, random.normal(size=ROWS)
    half = random.random(ROWS) < 0.6
    columns = {
        "copy": fraud ^ (random.random(ROWS) < 0.01),
        "status": np.where(fraud, "blocked", random.choice(["settled", "pending"], ROWS)),
        "refund": np.where(fraud, 5 + noise**2, -(noise**2)),
        "some_status": np.where(fraud & half, "disputed", "none"),
        "reason": np.where(fraud & half, noise, np.nan),
        "settled_at": np.where(fraud, np.nan, 1.7e9 + np.arange(ROWS)),
        "amount": noise + 1.5 * fraud,
        "coupon": np.where(half, "yes", None),
        "token": [f"t{n}" for n in range(ROWS)],
        "constant": 1,
        "empty": np.nan,
    }
    found = {leak.field: (leak.by, leak.label) for leak in find_leaks(labelled(columns, fraud))}
    by_value = dict.fromkeys(["copy", "status", "refund", "some_status"], ("value", "fraud"))
    assert found == by_value | dict.fromkeys(["reason", "settled_at"], ("presence", "fraud"))


def test_time_and_ids_are_named_as_such_even_where_classes_come_in_runs():
    order = np.arange(ROWS)
    columns = {
        "at": 1.7e12 + order,
        "day": np.where(order < 500, "2024-01-01", "2024-01-02"),
        "row": order,
        "token": [f"t{n}" for n in order],
        "amount": np.random.default_rng(0).random(ROWS),
    }
    found = survey(labelled(columns, order < 500))
    assert (found.likely_timestamps, found.likely_ids) == (["at", "day"], ["row", "token"])
    assert found.likely_leaks == []


def test_a_handful_of_rows_raises_no_alarm():
    fraud = np.arange(100) < 3
    assert find_leaks(labelled({"copy": fraud}, fraud)) == []


def test_shuffled_shuttle_raises_no_alarm_before_its_rare_classes_show_unless_one_is_planted():
    batch = first_rows(read_batches(BUNDLED_SHUTTLE.train, Schema(), labelled=True), 50_000)
    for seed, rows in product(range(4), (500, 1000, 4000)):
        sample = batch.take(permutation(len(batch), seed)[:rows])
        cells = np.vstack([sample.cells, sample.labels])
        planted = replace(sample, fields=(*sample.fields, "copy"), cells=cells)
        assert [leak.field for leak in find_leaks(planted)] == ["copy"]


@pytest.mark.parametrize("name", ["adult", "census", "shuttle", "thyroid"])
def test_public_data_raises_no_alarm_at_any_size(name, shared_data):
    batches = read_batches(shared_data / name / "train.csv.gz", Schema(), labelled=True)
    batch = first_rows(batches, 50_000)
    assert [find_leaks(batch.take(slice(rows))) for rows in (500, 5000, 50_000)] == [[], [], []]
