"""Level 2 of the hierarchy: dynamic subset selection (DSS) of a block's rows.

It knows a learner only by the difficulties reported to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.jit import helper
from paretostream.programs.random import Generator, below, chance

SUBSET_SIZE = 50
DIFFICULTY_SHARE = 0.7
ALPHA = 0.1
"""The weight of one row in its block's running difficulty."""

Counts = NDArray[np.int32]


class SubsetSampler(NamedTuple):
    ages: Counts
    difficulties: Counts
    subset: Counts
    """The rows last selected."""
    worst_difficulty: int


def new_subset_sampler(rows: int, worst_difficulty: int) -> SubsetSampler:
    """A sampler for one visit to a block: nothing persists from earlier visits."""
    return SubsetSampler(
        ages=np.ones(rows, np.int32),
        difficulties=np.full(rows, worst_difficulty, np.int32),
        subset=np.zeros(min(rows, SUBSET_SIZE), np.int32),
        worst_difficulty=worst_difficulty,
    )


@helper
def select_subset(sampler: SubsetSampler, random: Generator) -> None:
    """Fill the subset with distinct rows, each drawn by difficulty or by age."""
    ages, difficulties = sampler.ages, sampler.difficulties
    oldest = difficulty_left = 0
    for row in range(len(ages)):
        oldest = max(oldest, ages[row])
        difficulty_left += difficulties[row]
    for slot in range(len(sampler.subset)):
        if difficulty_left > 0 and chance(random, DIFFICULTY_SHARE):
            row = _spin(difficulties, sampler.worst_difficulty, random)
        else:
            row = _spin(ages, oldest, random)
        sampler.subset[slot] = row
        difficulty_left -= difficulties[row]
        # Without weight on either wheel, the row cannot be drawn twice.
        ages[row] = difficulties[row] = 0
    for row in range(len(ages)):
        ages[row] += 1


@helper
def report_difficulties(sampler: SubsetSampler, difficulties: Counts, running: float) -> float:
    """Take the difficulty of each row of the subset, and return the block's, moved on by them."""
    for slot in range(len(sampler.subset)):
        sampler.difficulties[sampler.subset[slot]] = difficulties[slot]
        running = ALPHA * difficulties[slot] + (1 - ALPHA) * running
    return running


@helper
def _spin(weights: Counts, ceiling: int, random: Generator) -> int:
    """A roulette wheel by rejection, which needs no running sums to be kept up to date."""
    while True:
        row = below(random, len(weights))
        if below(random, ceiling) < weights[row]:
            return row
