import csv
import io
import json

import msgspec
import numpy as np
import pytest

from paretostream.api.openapi import Answer
from paretostream.model.answers import questions, writing
from paretostream.model.answers.template import Blank, Template
from paretostream.model.model import Prediction
from paretostream.records.decode import parse
from paretostream.records.schema import Schema
from tests.support.models import HOSTILE, batch_of, written

A_AGAINST_B = [["r0=x0@0"], ["r0=x1@0"]]
RECORDS = [{"a": 0, "b": 1000}, {"a": 2, "b": 1}, {"a": 40, "b": 1}]


def written_out(shares):
    shares = np.array(shares, float)[:, np.newaxis]
    prediction = Prediction(np.zeros(len(shares), np.int64), shares, shares, shares)
    return bytes(Template([Blank.SCORE, b" "], [b""]).fill(prediction).text).decode().split()


def test_a_share_is_written_to_nine_digits_at_every_size():
    random, powers = np.random.default_rng(0), 10.0 ** -np.arange(1, 99)
    near_powers = np.outer(powers, 1 + np.array([-1e-8, -7e-10, -3e-10, -1e-16, 0, 1e-9, 6e-9]))
    shares = [*10 ** random.uniform(-98, 0, 5000), *random.random(5000), *near_powers.flat]
    shares += [*2.0 ** -np.arange(20, 320), 1 - 1e-12]
    assert list(map(json.loads, written_out(shares))) == [float(f"{s:.9g}") for s in shares]


def test_a_share_is_short_and_always_reads_as_a_float():
    expected = ["0.0", "0.0", "1.0", "0.5", "0.00012", "1.2e-05", "1.0e-20"]
    assert written_out([0, 1e-300, 1, 0.5, 0.00012, 0.000012, 1e-20]) == expected


@pytest.mark.parametrize("classes", [("ok", 1), ("True", "False"), HOSTILE[1:3]])
def test_answers_name_each_class_and_keep_the_label_as_given(classes):
    model = written(A_AGAINST_B, classes=classes, schema=Schema(where=(("kind", "x"),)))
    batch = questions.read(model, parse([b'{"a": 0, "b": 1000}'])).batch
    shares = {str(classes[0]): 0.0, str(classes[1]): 1.0}
    assert json.loads(bytes(writing.json_items(model, batch)[1:])) == {
        "label": classes[1],
        "scores": shares,
        "probabilities": shares,
    }


@pytest.mark.parametrize("explain", [False, True])
def test_answers_have_the_documented_shape(explain):
    model = written(A_AGAINST_B, classes=("ok", "fraud"))
    items = writing.json_items(model, batch_of(model, RECORDS), explain=explain)
    answers = msgspec.json.decode(b"[%b]" % items[1:], type=list[Answer])
    assert [answer.label for answer in answers] == ["fraud", "ok", "ok"]
    assert all((answer.explanation is not None) == explain for answer in answers)


@pytest.mark.parametrize("ids", [None, ['line\nbreak "quoted"', None, 10**30]])
def test_each_json_line_has_its_own_id(ids):
    model = written(A_AGAINST_B, classes=("ok", "fraud"))
    text, starts = writing.json_lines(model, batch_of(model, RECORDS), ids)
    lines = bytes(text).splitlines(keepends=True)
    assert [json.loads(line)["id"] for line in lines] == (ids or [None] * 3)
    assert np.diff(starts).tolist() == list(map(len, lines))


def test_csv_holds_each_label_and_its_probabilities():
    classes = ("a,b", "å" * 99)
    model = written(A_AGAINST_B, classes=classes)
    batch = batch_of(model, RECORDS)
    text = writing.csv_header(model) + writing.csv_lines(model, batch)
    header, *rows = csv.reader(io.StringIO(text.decode()))
    assert header == ["prediction", *(f"p_{label}" for label in classes)]
    assert [row[0] for row in rows] == [classes[1], classes[0], classes[0]]
    shares = np.array([row[1:] for row in rows], float)
    np.testing.assert_allclose(shares, model.predict(batch).probabilities, rtol=5e-9)
