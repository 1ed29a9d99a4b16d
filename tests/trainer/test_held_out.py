import numpy as np
import pytest

from paretostream.records.batch import Batch
from paretostream.records.limits import MAX_CLASSES
from paretostream.records.schema import Schema
from paretostream.trainer import held_out
from paretostream.trainer.checkpoints.state import HeldOutState
from paretostream.trainer.held_out import HeldOut

ROWS = 20_000


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(held_out, "MAX_ROWS_PER_CLASS", 1000)


def numbered(start, stop, fields=1):
    """Each row holds its own number, and every hundredth is rare."""
    numbers = np.arange(start, stop)
    cells = np.tile(numbers.astype(float), (fields, 1))
    names = tuple(f"f{field}" for field in range(fields))
    return Batch(names, cells, {}, ["common", "rare"], (numbers % 100 == 99).astype(np.int32))


def sample_of(step, restarting=False):
    sample = HeldOut(Schema(), HeldOutState(), {})
    for start in range(0, ROWS, step):
        sample.add(numbered(start, start + step))
        if restarting:
            sample = HeldOut(Schema(), *sample.snapshot())
    return sample


def test_rare_class_is_kept_whole_and_the_common_one_sampled_evenly():
    sample = sample_of(500)
    assert sample.class_rows == {"common": 19_800, "rare": 200}
    assert np.bincount(sample.rows.labels).tolist() == [1000, 200]
    common = sample.rows.cells[0, sample.rows.labels == 0]
    by_quarter = np.bincount((common * 4 // ROWS).astype(int))
    assert np.abs(by_quarter - 250).max() < 55  # Four standard deviations.


def test_sample_depends_on_neither_batching_nor_restarts():
    assert np.array_equal(sample_of(ROWS).rows.cells, sample_of(250, restarting=True).rows.cells)


def test_wide_rows_shrink_the_sample_to_the_bound(monkeypatch):
    monkeypatch.setattr(held_out, "MAX_CELLS", 20_000)
    sample = sample_of(ROWS)
    sample.add(numbered(0, 100, fields=50))
    assert 10_000 < len(sample.rows) * 50 <= 20_000


def test_rows_past_the_class_limit_are_refused():
    count = MAX_CLASSES + 2
    batch = Batch(("x",), np.ones((1, count)), {}, range(count), np.arange(count, dtype=np.int32))
    sample = HeldOut(Schema(), HeldOutState(), {})
    assert sample.add(batch) == [MAX_CLASSES, MAX_CLASSES + 1]
    assert len(sample.rows) == MAX_CLASSES
