import json

import pytest

from paretostream.errors import UserError
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from tests.support.rows import decoded, rows_of

RECORDS = [{"a": n, "class": f"c{n}"} | ({"b": "x"} if n == 1 else {}) for n in range(7)]
SCHEMA = Schema(taps=3, tap_stride=2, tap_labels=True)


def batch_of(records):
    return decoded(*records, labelled=True).batch


def test_taps_name_earlier_rows_and_absent_history_is_missing():
    rows = rows_of(Taps(Schema(taps=3, tap_stride=2)).push(batch_of(RECORDS)))
    assert rows[0] == {"a": 0}
    assert rows[3] == {"a": 3, "a[t-2]": 1, "b[t-2]": "x"}
    assert rows[5] == {"a": 5, "a[t-2]": 3, "a[t-4]": 1, "b[t-4]": "x"}


def test_tapped_labels_are_earlier_ones_and_never_the_row_s_own():
    rows = rows_of(Taps(Schema(tap_labels=True)).push(batch_of(RECORDS)))
    assert rows[0] == {"a": 0}
    assert rows[2] == {"a": 2, "class[t-1]": "c1"}


@pytest.mark.parametrize("size", [1, 2, 5])
def test_batching_peeking_and_restoring_change_nothing(size):
    whole, taps, rows = Taps(SCHEMA), Taps(SCHEMA), []
    expected = rows_of(whole.push(batch_of(RECORDS)))
    for start in range(0, len(RECORDS), size):
        batch = batch_of(RECORDS[start : start + size])
        assert rows_of(taps.peek(batch)) == expected[start : start + size]
        rows += rows_of(taps.push(batch))
        stored, taps = json.dumps(taps.snapshot()), Taps(SCHEMA)
        taps.restore(json.loads(stored))
    assert rows == expected
    assert taps.snapshot() == whole.snapshot()


@pytest.mark.parametrize("stored", [None, {"columns": {"a": [1]}, "texts": []}])
def test_damaged_history_is_refused(stored):
    with pytest.raises(UserError, match="damaged"):
        Taps(SCHEMA).restore(stored)


@pytest.mark.parametrize("options", [{"taps": 0}, {"taps": 65}, {"taps": 3, "tap_stride": 5001}])
def test_taps_past_their_limits_are_refused(options):
    with pytest.raises(UserError, match="--tap"):
        Schema(**options)
