from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xxhash import xxh3_128_digest

from paretostream.errors import UserError
from paretostream.trainer.checkpoints.checkpoint import DamagedCheckpoint, dumps, loads
from paretostream.trainer.checkpoints.state import Checkpoint
from paretostream.trainer.checkpoints.store import CheckpointStore
from tests.trainer.make_fixtures import FIXTURES

STORED = max(FIXTURES.glob("format-1/paper/checkpoint-*")).read_bytes()
CONTENT = STORED[:-16]
edits = st.lists(
    st.tuples(st.integers(0, len(CONTENT) - 1), st.binary(max_size=3), st.integers(0, 3)),
    min_size=1,
    max_size=4,
)


def edited(data, changes):
    for at, new, replaced in changes:
        data = data[:at] + new + data[at + replaced :]
    return data


def sealed(content):
    return content + xxh3_128_digest(content)


def test_arrays_come_back_bit_for_bit_and_writable():
    arrays = {
        "payload": np.array([0x7FF8_0000_0000_0123]).view(np.float64),
        "strided": np.arange(12, dtype=np.float32).reshape(3, 4).T,
        "empty": np.empty((0, 3), bool),
        "record": np.ones(2, np.dtype([("a", "u1"), ("b", "f8", (2,))])),
    }
    back = loads(bytes(dumps(Checkpoint(learner_arrays=arrays)))).learner_arrays
    for name, array in arrays.items():
        assert (back[name].dtype, back[name].shape) == (array.dtype, array.shape)
        assert (back[name].tobytes(), back[name].flags.writeable) == (array.tobytes(), True)


def test_newer_format_is_refused_and_not_passed_over(tmp_path):
    (tmp_path / "checkpoint-0000000001").write_bytes(STORED)
    (tmp_path / "checkpoint-0000000002").write_bytes(sealed(b"paretostream checkpoint 2\n???"))
    with pytest.raises(UserError, match=r"format 2.*upgrade"):
        CheckpointStore(tmp_path).load()


def test_array_of_python_objects_is_refused():
    content = bytes(dumps(Checkpoint(learner_arrays={"a": np.ones(1)})))[:-16]
    with pytest.raises(DamagedCheckpoint):
        loads(sealed(content.replace(b"<f8", b"|O8")))


@given(edits)
def test_any_damage_is_noticed(changes):
    if (data := edited(STORED, changes)) != STORED:
        with pytest.raises(DamagedCheckpoint):
            loads(data)


@settings(max_examples=400)
@given(edits)
def test_damage_under_a_valid_checksum_is_read_or_refused_and_never_crashes(changes):
    with suppress(UserError):
        assert isinstance(loads(sealed(edited(CONTENT, changes))), Checkpoint)
