"""What holds between generations, checked against plain numpy."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.problems import abrupt_change, generate
from paretostream.programs.instructions import Op, Source
from paretostream.sbb.default.archive import ARCHIVE_SIZE
from paretostream.sbb.default.champion import window_bids
from paretostream.sbb.default.fitness import TOLERANCE
from paretostream.sbb.default.state import DISTRUSTED, HELD_OUT
from paretostream.sbb.default.terms import MAX_FACTORS
from paretostream_producer.noise import flip

RULES = generate("rules", 0)[0]
STREAMS = {
    "overlap": (generate("8 clusters", 0)[0], {}),
    "small window": (generate("categories", 0)[0], {"window": 40}),
    "noise": (replace(RULES, labels=flip(RULES.labels, 4, 0.1, 0)), {"memory_mb": 1}),
    "drift and budget": (abrupt_change(0, 2_000, 2_000), {"positive": "1", "max_fpr": 0.05}),
}


@pytest.fixture(params=STREAMS)
def states(request, taught):
    """The state after each of many short batches."""
    batch, options = STREAMS[request.param]
    learner = taught(**options)

    def after_each():
        for part in batch.slices(97):
            learner.learn(part)
            yield learner._profile.state

    return after_each()


def live_points(state):
    return np.flatnonzero(state.points.labels >= 0)


def test_points_are_distinct_trusted_rows_of_the_window(states):
    for state in states:
        points, window, live = state.points, state.window, live_points(state)
        slots = points.slots[live]
        assert (points.places[slots] == live).all()
        assert (points.places >= 0).sum() == len(live)
        assert (window.slots["label"][slots] == points.labels[live]).all()
        assert points.cells[:, live].T.tobytes() == window.rows[slots].tobytes()
        for name, members in (
            ("points", points.places >= 0),
            ("distrusted", points.places == DISTRUSTED),
            ("held_out", points.places == HELD_OUT),
        ):
            counts = np.bincount(window.slots["label"][members], minlength=len(state.classes))
            assert (state.classes[name] == counts).all()


def test_cached_losses_are_those_of_the_champions_programs(states):
    checked = 0
    for state in states:
        live = live_points(state)[: state.tally["tested"].item()]
        bids = window_bids(state, state.points.slots[live]) - state.stream.offsets
        odds = np.exp(bids.clip(-30, 30)) * state.classes["active"]
        own = odds[np.arange(len(live)), state.points.labels[live]] / odds.sum(axis=1)
        cached = state.population.losses[state.population.ranking[0], live]
        assert cached == pytest.approx(-np.log(own + TOLERANCE), abs=1e-3)
        checked += len(live)
    assert checked > 1_000


def test_variation_leaves_every_program_a_sum_of_short_products(states):
    for state in states:
        assert sorted(state.population.ranking) == list(range(len(state.population.ranking)))
        for symbiont, code in zip(
            state.population.symbionts.ravel(), np.concatenate(state.population.code), strict=True
        ):
            code = code[: symbiont["length"]]
            sums = np.flatnonzero(code["op"] == Op.ADD)
            assert np.diff([-1, *sums, len(code)]).max() <= MAX_FACTORS + 1
            assert not len(code) or sums[-1] == len(code) - 1
            assert np.isfinite(code["scale"]).all()
            assert (code["index"][code["source"] > Source.NUMBER] < len(state.spreads)).all()


def test_the_archive_is_bounded_and_holds_only_live_points(states):
    sizes = []
    for state in states:
        archived = np.flatnonzero(state.points.archived)
        assert (state.points.labels[archived] >= 0).all()
        assert np.isin(archived, state.points.archive[: state.tally["archive"].item()]).all()
        sizes.append(len(archived))
    assert 0 < max(sizes) <= ARCHIVE_SIZE


def test_without_pareto_nothing_is_archived(taught):
    assert taught(RULES, pareto=False).progress().point_archive_size == 0
    assert taught(RULES).progress().point_archive_size > 0
