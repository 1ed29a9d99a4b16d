"""The bit-set shortcuts against equations 1 to 3, written literally."""

import numba
import numpy as np
import pytest

from paretostream.programs.jit import OPTIONS
from paretostream.sbb import pareto
from paretostream.sbb.pareto import WIDTH
from tests.support import naive

compiled = numba.njit(**OPTIONS)
transpose, swap_bits = compiled(pareto.transpose), compiled(pareto.swap_bits)
mark_point_front = compiled(pareto.mark_point_front)
mark_host_front = compiled(pareto.mark_host_front)
share_points, share_hosts = compiled(pareto.share_points), compiled(pareto.share_hosts)
mark_best, crowd_of = compiled(pareto.mark_best), compiled(pareto.crowd_of)


def as_sets(rows):
    bits = np.zeros((WIDTH, WIDTH), bool)
    bits[: rows.shape[0], : rows.shape[1]] = rows
    return np.packbits(bits, axis=1, bitorder="little").view(np.int64).T.copy()


@pytest.fixture(
    params=[
        (1, 1, 0.5),
        (5, 9, 0.5),
        (17, 65, 0.9),
        (65, 17, 0.2),
        (120, 120, 0.97),
        (70, 128, 0.5),
    ]
)
def outcomes(request):
    """By host and then by point, with repeated hosts, repeated points and trivial points."""
    hosts, points, density = request.param
    random = np.random.default_rng(hosts)
    solved = random.random((hosts, points)) < density
    solved[:, 1:2], solved[:, 2:3] = True, False
    return solved[random.integers(hosts, size=hosts)][:, random.integers(points, size=points)]


def test_transposing_gives_each_points_solvers(outcomes):
    solvers = np.full((2, WIDTH), -1)
    transpose(as_sets(outcomes), len(outcomes), solvers)
    assert np.array_equal(solvers, as_sets(outcomes.T))


def test_swapping_bits_exchanges_two_points(outcomes):
    sets, last = as_sets(outcomes), outcomes.shape[1] - 1
    swap_bits(sets, last, 0)
    outcomes[:, [0, last]] = outcomes[:, [last, 0]]
    assert np.array_equal(sets, as_sets(outcomes))


def test_the_point_front_is_that_of_the_distinction_vectors(outcomes):
    hosts, points = outcomes.shape
    front = np.ones(points, bool)
    size = mark_point_front(as_sets(outcomes.T), points, hosts, front)
    assert np.flatnonzero(front).tolist() == naive.point_front(outcomes)
    assert size == front.sum()


def test_a_points_crowd_is_the_points_that_make_all_its_distinctions(outcomes):
    hosts, points = outcomes.shape
    made, solvers = np.array(naive.distinctions(outcomes), bool), as_sets(outcomes.T)
    expected = [(made >= own).all(axis=1).sum() for own in made]
    assert [crowd_of(solvers, point, points, hosts) for point in range(points)] == expected


def test_the_host_front_follows_equation_1(outcomes):
    front = np.ones(len(outcomes), bool)
    size = mark_host_front(as_sets(outcomes), len(outcomes), front)
    assert np.flatnonzero(front).tolist() == naive.front(list(outcomes))
    assert size == front.sum()


def test_archived_points_share_their_distinctions_by_equation_3(outcomes):
    hosts, points = outcomes.shape
    archive = naive.point_front(outcomes)
    front = np.isin(np.arange(points), archive)
    scores, worth = np.ones(WIDTH, np.float32), np.zeros((WIDTH + 1, WIDTH), np.float32)
    share_points(as_sets(outcomes), as_sets(outcomes.T), hosts, front, worth, scores)
    expected = naive.shared_fitness(naive.distinctions(outcomes), archive) * front
    assert scores[:points] == pytest.approx(expected, rel=1e-5)


def test_hosts_share_their_points_with_their_rivals(outcomes):
    hosts, points = outcomes.shape
    rivals, scores = np.arange(hosts) % 3 != 1, np.ones(WIDTH, np.float32)
    share_hosts(as_sets(outcomes.T), points, rivals, scores)
    expected = naive.shared_fitness(list(outcomes), np.flatnonzero(rivals))
    assert scores[:hosts] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("items", "count"), [(1, 1), (17, 0), (120, 60), (120, 100), (128, 127)])
def test_the_best_are_marked_and_the_earlier_wins_a_tie(items, count):
    scores = np.random.default_rng(count).integers(9, size=WIDTH).astype(np.float32)
    chosen = np.ones(items, bool)
    mark_best(scores, count, chosen)
    assert set(np.flatnonzero(chosen)) == set(np.argsort(-scores[:items], kind="stable")[:count])
