import numpy as np

from paretostream.trainer.reporting import history
from paretostream.trainer.reporting.report import HistoryRow


def row(generation, test_dr=None):
    return HistoryRow(generation, 0, 0, 0, test_dr, None, 1)


def test_long_run_is_bounded_and_covered_evenly_from_first_to_last(monkeypatch):
    monkeypatch.setattr(history, "MAX_ROWS", 50)
    rows = []
    for generation in range(5000):
        rows = history.extend(rows, row(generation))
    generations = [kept.generation for kept in rows]
    assert (len(rows), generations[0], generations[-1]) == (50, 0, 4999)
    assert np.diff(generations).max() < 3 * 5000 / 50


def test_new_figures_for_the_same_generation_replace_its_row():
    assert history.extend([row(1), row(2)], row(2, 0.5)) == [row(1), row(2, 0.5)]
