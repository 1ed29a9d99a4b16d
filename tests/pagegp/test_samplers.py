import numba
import numpy as np
import pytest

from paretostream.pagegp import subset_sampler
from paretostream.pagegp.block_sampler import BlockSampler
from paretostream.pagegp.subset_sampler import new_subset_sampler
from paretostream.programs.random import generator

select_subset = numba.njit(subset_sampler.select_subset)
report_difficulties = numba.njit(subset_sampler.report_difficulties)


@pytest.mark.parametrize("rows", [1, 7, 50, 51, 250, 5000])
def test_subsets_hold_distinct_rows_and_keep_ages_and_difficulties(rows):
    sampler, random, chance = new_subset_sampler(rows, 24), generator(1), np.random.default_rng(1)
    ages, difficulties = np.ones(rows), np.full(rows, 24)
    for _ in range(100):
        select_subset(sampler, random)
        assert len(set(sampler.subset)) == min(rows, 50)
        found = chance.choice(np.int32([0, 0, 0, 1, 24]), len(sampler.subset))
        report_difficulties(sampler, found, 0.0)
        ages += 1
        ages[sampler.subset], difficulties[sampler.subset] = 1, found
        assert list(sampler.ages) == list(ages)
        assert list(sampler.difficulties) == list(difficulties)


def shares_drawn(ages, difficulties):
    """Of four equal groups of rows, so large that drawing hardly drains them."""
    random, counts = generator(2), np.zeros(4)
    for _ in range(400):
        sampler = new_subset_sampler(8000, 24)
        sampler.ages[:] = np.repeat(ages, 2000)
        sampler.difficulties[:] = np.repeat(difficulties, 2000)
        select_subset(sampler, random)
        counts += np.bincount(sampler.subset // 2000, minlength=4)
    return counts / counts.sum()


def test_rows_are_drawn_seven_in_ten_by_difficulty_and_otherwise_by_age():
    ages, difficulties = np.array([1, 9, 1, 5]), np.array([0, 0, 18, 6])
    expected = 0.7 * difficulties / 24 + 0.3 * ages / 16
    assert shares_drawn(ages, difficulties) == pytest.approx(expected, abs=0.01)


def test_a_solved_block_is_drawn_by_age_alone():
    assert shares_drawn([1, 2, 3, 4], [0] * 4) == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.01)


def test_block_difficulty_is_the_running_average_of_its_rows():
    running = report_difficulties(new_subset_sampler(2, 24), np.int32([10, 0]), 20.0)
    assert running == pytest.approx(0.9 * (0.1 * 10 + 0.9 * 20))


def blocks_drawn(sampling, difficulties):
    sampler, counts = BlockSampler(4, sampling, 24, seed=3), np.zeros(4)
    for block, difficulty in enumerate(difficulties):
        sampler.report(block, 0.5, difficulty)
    for _ in range(10_000):
        sampler.ages[:] = 1, 9, 1, 5
        counts[sampler.select()] += 1
    return counts / counts.sum()


@pytest.mark.parametrize(
    ("sampling", "difficulties", "expected"),
    [
        ("rss-dss", [0, 0, 18, 6], [0.25] * 4),
        ("dss-dss", [0, 0, 18, 6], [0.01875, 0.16875, 0.54375, 0.26875]),
        ("dss-dss", [0, 0, 0, 0], [1 / 16, 9 / 16, 1 / 16, 5 / 16]),
    ],
)
def test_blocks_are_drawn_uniformly_or_by_equation_2(sampling, difficulties, expected):
    assert blocks_drawn(sampling, difficulties) == pytest.approx(expected, abs=0.015)


def test_a_blocks_age_counts_selections_since_its_last():
    sampler, last = BlockSampler(5, "dss-dss", 24, seed=4), np.full(5, -1)
    for turn in range(50):
        last[sampler.select()] = turn
        assert list(sampler.ages) == list(turn - last + 1)


@pytest.mark.parametrize(("error", "subsets"), [(0.0, 1), (0.001, 1), (0.255, 26), (1.0, 100)])
def test_a_block_gets_subsets_by_its_last_error_and_never_none(error, subsets):
    sampler = BlockSampler(2, "rss-dss", 24, seed=0)
    sampler.report(0, error, 0.0)
    assert (sampler.subsets(0), sampler.subsets(1)) == (subsets, 100)
