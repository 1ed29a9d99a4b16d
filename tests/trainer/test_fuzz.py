"""Whatever a topic holds, the trainer goes on: a record that ended it would end every restart."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.service import easy_records
from tests.support.training import MemoryLog, Training

names = st.sampled_from(["id", "class", "x", "x.y", "y", "kind", ""])
scalars = (
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers(-(2**70), 2**70)
    | st.sampled_from([1, "1", "rare", "?", "\ud800", "\0", "x" * 300])
)
values = st.recursive(scalars, lambda v: st.lists(v, max_size=2) | st.dictionaries(names, v))
records = st.fixed_dictionaries({}, optional=dict.fromkeys(["id", "class", "x", "y"], values))
messages = st.lists(records | st.none() | st.just(b"\xff{"), min_size=5, max_size=25)


@pytest.mark.parametrize(
    "options",
    [
        {"profile": "default", "taps": 2, "tap_labels": True},
        {"label_id_field": "id"},
        {"label_wait": 1.0, "default_label": "common", "profile": "default"},
    ],
)
@settings(max_examples=25)
@given(messages, messages)
def test_every_message_is_accounted_for_and_the_state_reopens(options, rows, others):
    log = MemoryLog(poll_size=11)
    log.send("rows", [*easy_records(30), *rows, *easy_records(30, seed=1)])
    log.send("rows.test", others)
    log.send("rows.labels", others)
    log.send("rows", [{"id": "last"}], at=5000)
    with tempfile.TemporaryDirectory() as directory:
        with Training(Path(directory), log, pause=False, **options) as training:
            report, failed = training.catch_up(), training.intake.rows.state.failed
            training.save()
        with Training(Path(directory), log, pause=False, **options) as training:
            assert training.catch_up().state_digest == report.state_digest
    waiting = report.join.events_waiting if report.join else 0
    assert report.rows_learned + report.rows_filtered + failed + waiting == len(rows) + 61
