import json
import tracemalloc

import msgspec
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from paretostream.records import limits
from paretostream.records.batch import concatenate
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from tests.support.rows import decoded, labels_of, rows_of

REGISTRY_HEADER = b"\0\0\0\0\x2a"


@pytest.mark.parametrize(
    "message",
    [
        b'{"a":1}\n{"a":2}',
        b'\xef\xbb\xbf{"a":1}\r\n\r\n{"a":2}\r\n',
        b'[{"a":1},{"a":2}]',
        b'[\n  {"a": 1, "b": NaN},\n  {"a": 2}\n]\n',
        REGISTRY_HEADER + b'[{"a":1},{"a":2}]',
    ],
)
def test_message_holds_records_in_any_layout(message):
    result = decoded(b'{\n"a": 0\n}', message)
    assert rows_of(result.batch) == [{"a": 0}, {"a": 1}, {"a": 2}]
    assert (result.origins.tolist(), result.rejects) == ([0, 1, 1], [])


def test_bad_lines_are_rejected_by_position_and_cost_no_other():
    lines = [
        b'{"a":1,"class":0}',
        b"{oops",
        b"",
        b"[1]",
        b'{"a":2}',
        b'{"a":"\xff"}',
        b'{"class":1}',
    ]
    result = decoded(b"\n".join(lines), labelled=True)
    assert labels_of(result.batch) == ["0", "1"]
    assert [(r.line, r.raw) for r in result.rejects] == [(n, lines[n - 1]) for n in (2, 4, 5, 6)]
    assert "no label in the field 'class'" in result.rejects[2].reason


def test_broken_array_is_one_reject_and_yields_no_rows():
    result = decoded(b'[\n{"a":1},\n{"a":2}\n')
    assert (len(result.batch), len(result.rejects)) == (0, 1)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (REGISTRY_HEADER + b"\x06foo\n\x02\n\x04", "Avro or Protobuf (Schema Registry id 42)"),
        (b"Obj\x01\x04\x14avro.codec", "Avro container"),
        (b"\n\x03foo\x10\x96\x01\n\x01", "perhaps Avro or Protobuf"),
        (b"", "not valid JSON"),
        (b'{"a":"\\ud800"}', "not UTF-8"),
        (b"[" * 100_000, "nested more than 32"),
        (b'{"a":' * 33 + b"1" + b"}" * 33, "nested more than 32"),
        (b'{"a":"%b"}' % (b"x" * limits.MAX_RECORD_BYTES), "record is larger than 1 MiB"),
        (b'{"a":1,"b":"%b"}\n' % (b"x" * limits.MAX_RECORD_BYTES), "record is larger than 1 MiB"),
        (b" " * (limits.MAX_MESSAGE_BYTES + 1), "message is larger than 16 MiB"),
        (b"x\n" * (limits.MAX_MESSAGE_RECORDS + 1), "more than 250,000 records"),
        (b"[" + b"{}," * limits.MAX_MESSAGE_RECORDS + b"{}]", "more than 250,000 records"),
        (b"[" + b"[]," * limits.MAX_MESSAGE_CONTAINERS + b"[]]", "objects and arrays"),
        (dict.fromkeys(range(limits.MAX_FIELDS + 1), 1), "more than 1,024 fields"),
        ({"n" * 257: 1}, "name is longer than 256"),
        ({"a.b": 1, "a": {"b": 2}}, "given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_message_is_one_reject_that_names_the_cause_in_little_memory(message, cause):
    tracemalloc.start()
    result = decoded({"a": 1}, message)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * limits.MAX_MESSAGE_BYTES
    [reject] = result.rejects
    assert cause in reject.reason
    assert (reject.message, rows_of(result.batch)) == (1, [{"a": 1}])


def test_labels_keep_their_form():
    labels = [1, "1", True, 1.5, "- 50000", -1]
    result = decoded(*({"class": label} for label in labels), labelled=True)
    assert labels_of(result.batch) == list(map(repr, labels))


@pytest.mark.parametrize("label", [None, "", "?", float("nan"), ["a"], {"a": 1}, "x" * 257])
def test_record_without_a_usable_label_is_rejected(label):
    result = decoded({"class": label}, {"class": 1}, labelled=True)
    assert ([r.message for r in result.rejects], labels_of(result.batch)) == ([0], ["1"])


def test_label_id_and_ignored_fields_are_never_features():
    record = {"id": "k", "y": {"v": 1}, "user": {"name": "x"}, "tmp_a": 1, "a": 2, "id.host": "h"}
    result = decoded(record, labelled=True, label="y.v", ignore=("user", "tmp_*"))
    assert rows_of(result.batch) == [{"a": 2, "id.host": "h"}]
    assert (labels_of(result.batch), result.ids) == (["1"], ["k"])


def test_features_allow_globs_and_their_taps():
    record = {"card": {"age": 1, "pin": 2}, "card.age[t-1]": 3, "other": 4, "class[t-1]": 5}
    batch = decoded(record, features=("card.*",), ignore=("*.pin",), taps=2, tap_labels=True).batch
    assert rows_of(batch) == [{"card.age": 1, "card.age[t-1]": 3, "class[t-1]": "5"}]


def test_where_leaves_out_other_events_without_rejecting_them():
    events = [
        {"type": "pay", "v": 2.0, "class": 1},
        {"type": "refund", "v": "2", "class": 2},
        {"type": "pay", "v": 3, "class": 3},
        {"type": "login"},
    ]
    where = (("type", "pay"), ("type", "refund"), ("v", "2"))
    result = decoded(*events, labelled=True, where=where)
    assert (labels_of(result.batch), result.filtered, result.rejects) == (["1", "2"], 2, [])


def test_only_finds_a_field_whether_it_is_nested_or_dotted():
    batch = decoded({"a.b": 1, "c": 5}, {"a": {"b": 2}}, only=("a.b",)).batch
    assert rows_of(batch) == [{"a.b": 1}, {"a.b": 2}]


def test_ever_new_field_names_keep_the_batch_bounded_and_the_usual_fields():
    batch = decoded(*({"amount": n, f"user{n}": 1} for n in range(20_000))).batch
    assert batch.cells.size <= limits.MAX_SPARSE_CELLS
    assert batch.columns(["amount"]).tolist() == [list(range(20_000))]


NAMES = st.sampled_from(["a", "b", "a.b", "class", "id", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("1.e?x ", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)
RECORDS = st.lists(st.dictionaries(NAMES, VALUES), min_size=1, max_size=6)


@settings(max_examples=300)
@given(RECORDS, st.sampled_from([(), ("a",)]))
def test_rows_depend_on_neither_batching_nor_key_order(records, categorical):
    together = decoded(*records, labelled=True, categorical=categorical).batch
    turned = [dict(reversed(record.items())) for record in records]
    apart = concatenate([decoded(r, labelled=True, categorical=categorical).batch for r in turned])
    assert rows_of(together) == rows_of(apart)
    assert labels_of(together) == labels_of(apart)


@settings(max_examples=300)
@given(RECORDS, st.sampled_from([None, ("a",), ("a.b", "b.a")]), st.sampled_from(["class", "a.b"]))
def test_columns_are_gathered_as_if_each_record_were_flattened(records, only, label):
    records = json.loads(msgspec.json.encode(records))
    expected = from_records(records, Schema(label=label), labelled="if present", only=only)
    assume(not expected.rejects)
    found = decoded(*records, labelled="if present", only=only, label=label)
    assert rows_of(found.batch) == rows_of(expected.batch)
    assert (labels_of(found.batch), found.ids) == (labels_of(expected.batch), expected.ids)


@settings(max_examples=300)
@given(RECORDS, st.integers(0, 200), st.integers(0, 3), st.binary(max_size=4), st.booleans())
def test_damaged_messages_never_raise_or_make_an_invalid_cell(records, at, cut, noise, as_array):
    text = (json.dumps(records) if as_array else "\n".join(map(json.dumps, records))).encode()
    at %= len(text)
    result = decoded(text[:at] + noise + text[at + cut :], labelled=True)
    bits = bits_of(result.batch.cells)
    assert np.isfinite(result.batch.cells[bits < MISSING_BITS]).all()
    assert set(bits[bits > MISSING_BITS].tolist()) <= result.batch.texts.keys()
    assert len(result.origins) == len(result.batch.labels) == len(result.batch)
    assert all(reject.reason.isprintable() for reject in result.rejects)
