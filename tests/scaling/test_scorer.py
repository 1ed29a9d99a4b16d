import json

import pytest

from paretostream.log.base import Message
from paretostream.serving.scorer import score
from tests.support.api import Source, fraud_model, serving

MODEL = fraud_model()


def scored(*values):
    """Each output's lines, beside its input's offset."""
    messages = [Message("in", 0, offset, 0, None, value) for offset, value in enumerate(values)]
    return [
        (message.offset, [json.loads(line) for line in output.split(b"\n")])
        for message, output in score(MODEL, messages)
    ]


def test_an_output_is_what_predict_answers_with_the_id_and_the_version():
    record = {"id": "p-1", "amount": 5, "card": {"country": "XX"}}
    with serving(Source(MODEL)) as client:
        (prediction,) = client.post("/predict", json=record).json()["predictions"]

    expected = {"id": "p-1", **prediction, "model_version": MODEL.version}
    assert scored(json.dumps(record).encode()) == [(0, [expected])]


def test_a_bad_record_gets_an_error_in_its_place_and_costs_no_other():
    lines = [
        b'{"id":1,"amount":500}',
        b"{oops",
        b'{"id":3,"x":1}',
        b'{"card":{"country":"SE"},"card.country":"NO"}',
        b'{"id":5,"amount":1}',
    ]

    (_, first), (_, second) = scored(b"\n".join(lines), b'{"amount":500}')

    assert [(line["id"], line.get("label")) for line in first + second] == [
        (1, "fraud"),
        (None, None),
        (3, None),
        (None, None),
        (5, "ok"),
        (None, "fraud"),
    ]
    causes = "not valid JSON", "no known field", "twice"
    assert all(cause in line["error"] for cause, line in zip(causes, first[1:4], strict=True))


@pytest.mark.parametrize("value", [None, b"", b"[]", b"\x00\x00\x00\x00\x07\x02", b"7"])
def test_a_message_without_a_record_still_has_an_output(value):
    ((_, [line]),) = scored(value)

    assert line["error"]
    assert line["model_version"] == MODEL.version


def test_answers_too_long_for_one_message_go_on_in_the_next():
    records = b"\n".join(b'{"id":%d,"age":1}' % n for n in range(20_000))
    message = Message("in", 0, 0, 0, None, records)

    outputs = [output for _, output in score(MODEL, [message])]

    assert len(outputs) > 1
    assert max(map(len, outputs)) < 1_000_000
    assert [json.loads(line)["id"] for line in b"\n".join(outputs).split(b"\n")] == [*range(20_000)]


def test_an_id_too_long_for_any_message_does_not_block_the_worker():
    ((_, [line]),) = scored(b'{"age":1,"id":"%s"}' % (b"x" * 1_000_000))

    assert line["error"] == "the id is too long"
