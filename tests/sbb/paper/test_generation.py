"""Whole generations: what the caches hold equals what a plain evaluation from scratch gives."""

from collections import Counter

import numba
import numpy as np
import pytest

from paretostream.programs.jit import OPTIONS
from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.paper import variation
from paretostream.sbb.paper.state import KEPT_HOSTS, KEPT_POINTS
from paretostream.sbb.settings import Settings
from tests.support import naive
from tests.support.paper import literal_code, mixed_stream

ROWS, WINDOW = 3000, 400


def trained(rows=ROWS, noise=0.0, **options):
    options = {"window": WINDOW, "warmup": WINDOW, "increment": 1.0} | options
    learner = Learner(Settings(profile="paper", **options), Schema())
    learner.learn(mixed_stream(rows, noise))
    return learner


def state_of(learner):
    return learner._profile.state


def teams(state):
    return [host["members"][: host["size"]].tolist() for host in state.hosts[:KEPT_HOSTS]]


@pytest.fixture(scope="module", params=[(0.0, True), (0.3, True), (0.05, False)])
def state(request):
    noise, pareto = request.param
    return state_of(trained(noise=noise, pareto=pareto))


@pytest.fixture(scope="module")
def bids(state):
    """Of each living symbiont's whole genome, on the surviving points."""
    symbionts, rows = state.symbionts, state.points.cells.T[:KEPT_POINTS]
    table = {}
    for slot in set().union(*teams(state)):
        genes = symbionts.genomes[slot][: symbionts.info[slot]["length"]]
        code = literal_code(genes, symbionts.origins)
        table[slot] = [naive.run_program(code, row) for row in rows]
    return table


@pytest.fixture(scope="module")
def outcomes(state, bids):
    """Equation 4."""
    labels = state.symbionts.info["label"]
    return [
        [
            min((-bids[slot][point], labels[slot]) for slot in team)[1] == label
            for point, label in enumerate(state.points.labels[:KEPT_POINTS])
        ]
        for team in teams(state)
    ]


def test_cached_bids_are_those_of_the_genomes(state, bids):
    assert {slot: state.symbionts.bids[slot, :KEPT_POINTS].tolist() for slot in bids} == bids


def test_cached_outcomes_are_those_of_the_winning_bids(state, outcomes):
    cached = np.unpackbits(state.solved.T.copy().view(np.uint8), axis=1, bitorder="little")
    assert cached[:KEPT_HOSTS, :KEPT_POINTS].tolist() == outcomes


def test_the_champion_is_the_archived_host_with_the_best_average_dr(state, outcomes):
    labels = state.points.labels[:KEPT_POINTS].tolist()
    rates = [naive.average_detection_rate(hits, labels) for hits in outcomes]
    assert rates[state.symbionts.tally[0]["champion"]] == max(rates)


def test_a_symbiont_lives_exactly_while_a_host_holds_it(state):
    symbionts, held = state.symbionts, Counter(slot for team in teams(state) for slot in team)
    living = symbionts.order[: symbionts.tally[0]["symbionts"]].tolist()
    assert {slot: symbionts.info[slot]["hosts"] for slot in living} == held
    assert sorted(symbionts.order) == list(range(len(symbionts.order)))
    assert symbionts.info["position"][living].tolist() == list(range(len(living)))


def test_a_mutant_is_a_new_symbiont_that_mostly_keeps_its_label_and_bids_differently():
    state, mutant = state_of(trained(600)), numba.njit(**OPTIONS)(variation.mutant)
    symbionts, parents = state.symbionts, sorted(set().union(*teams(state)))
    genomes, same_label, same_bids = symbionts.genomes[parents], [], []
    for parent in np.resize(parents, 1000).tolist():
        child = mutant(state, parent)
        assert child not in parents
        same_label.append(symbionts.info[child]["label"] == symbionts.info[parent]["label"])
        same_bids.append(np.array_equal(*symbionts.bids[[child, parent], :KEPT_POINTS]))
    assert np.array_equal(symbionts.genomes[parents], genomes)
    # A tenth redraw their label, and a third of those get the same one of three.
    assert np.mean(same_label) == pytest.approx(0.9 + 0.1 / 3, abs=0.02)
    # Most single mutations touch only introns, and a mutant gets four tries.
    assert np.mean(same_bids) < 0.35


def test_points_are_distinct_rows_of_the_stream(state):
    rows, stream = state.points.arrivals[:KEPT_POINTS] - 1, mixed_stream(ROWS)
    assert len(set(rows)) == KEPT_POINTS
    assert np.array_equal(state.points.cells[0, :KEPT_POINTS], stream.cells[0, rows])


def test_only_the_pareto_archive_keeps_points_long_after_the_window():
    def oldest(pareto):
        return state_of(trained(noise=0.1, pareto=pareto)).points.arrivals[:KEPT_POINTS].min()

    assert oldest(pareto=True) < ROWS - 2 * WINDOW
    assert oldest(pareto=False) > ROWS - WINDOW - 100


def test_sampling_is_uniform_over_classes_not_rows():
    state = state_of(trained(20_000, window="all", warmup=20_000, increment=400.0, pareto=False))
    assert state.window.counts.max() > 0.65 * 20_000
    assert np.bincount(state.points.labels[:KEPT_POINTS]).max() < 48


def test_wrong_labels_fill_the_point_archive():
    assert trained(noise=0.3).progress().point_archive_size > 90


def test_the_papers_schedule_runs_30000_generations_in_one_pass():
    learner = trained(700, window=None, warmup=None, increment=None, stream_rows=700)
    assert (learner.progress().generation, len(learner.sample())) == (30_000, 35)


def test_a_rare_class_keeps_several_points_after_it_has_left_the_window():
    stream = mixed_stream(ROWS)
    absent = np.flatnonzero((stream.labels != 2) | (np.arange(ROWS) < ROWS * 0.7))
    learner = Learner(Settings(profile="paper", window=100, warmup=100, increment=1.0), Schema())
    learner.learn(stream.take(absent))
    assert state_of(learner).window.counts[2] == 0
    assert (state_of(learner).points.labels[:KEPT_POINTS] == 2).sum() >= 4


def test_hosts_do_not_swell_on_a_stream_that_two_programs_can_learn():
    assert np.median([len(team) for team in teams(state_of(trained(10_000)))]) <= 6
