from collections import Counter
from pathlib import Path

import pytest

from paretostream.experiments.plan import Plan
from paretostream.experiments.streaming import protocol as streaming
from paretostream.experiments.subsets import protocol as subsets


@pytest.mark.parametrize(
    ("name", "pareto", "window", "warmup"),
    [
        ("bat", True, "all", 43_500),
        ("agP", True, "all", 4350),
        ("agN", False, "all", 4350),
        ("w01P", True, 435, 4350),
        ("w05N", False, 2175, 4350),
        ("w10P", True, 4350, 4350),
    ],
)
def test_configurations_follow_section_4_1(name, pareto, window, warmup):
    settings = streaming.settings_for(streaming.Trial("shuttle", 0, name, 0, 30_000), 43_500)
    assert (settings.profile, settings.pareto) == ("paper", pareto)
    assert settings.schedule() == (window, warmup, 1.45)


def runs_per_cell(protocol):
    names = [trial.name for trial in protocol.trials(Plan(out=Path()))]
    assert len(set(names)) == len(names)
    return Counter(Counter(name.rpartition("/")[0] for name in names).values())


def test_the_number_of_runs_is_the_papers_by_default():
    assert runs_per_cell(streaming) == {50: 3 * 10, 20: 3 * 2}
    assert runs_per_cell(subsets) == {40: 2 * 5}


def test_adult_has_the_rows_of_table_1(shared_data, monkeypatch):
    monkeypatch.setenv("PARETOSTREAM_DATA", str(shared_data))
    spool, test, blocks = subsets.load.__wrapped__("adult", 1000)
    with blocks:
        assert dict(zip(spool.classes, spool.class_rows, strict=False)) == {
            False: 7508,
            True: 22654,
        }
        assert (len(spool.store), len(spool.store.fields), sum(map(len, test))) == (31, 14, 15_060)
