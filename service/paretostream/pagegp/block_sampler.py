"""Level 1 of the hierarchy: which block comes next, and for how many subsets.

It knows a learner only by the errors and difficulties reported to it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from paretostream.pagegp.settings import Sampling
from paretostream.pagegp.subset_sampler import DIFFICULTY_SHARE

MAX_SUBSETS = 100


class BlockSampler:
    """Uniform for RSS-DSS; by age and difficulty for DSS-DSS."""

    def __init__(self, blocks: int, sampling: Sampling, worst_difficulty: int, seed: int) -> None:
        self.sampling = sampling
        self.ages = np.ones(blocks)
        self.difficulties = np.full(blocks, float(worst_difficulty))
        self.errors = np.ones(blocks)
        self._random = np.random.default_rng(seed)

    def weights(self) -> NDArray[np.float64]:
        """Equation 2, before it is normalised."""
        if self.sampling == "rss-dss":
            return np.ones(len(self.ages))
        weights = (1 - DIFFICULTY_SHARE) * self.ages / math.fsum(self.ages)
        if difficulty := math.fsum(self.difficulties):
            weights += DIFFICULTY_SHARE * self.difficulties / difficulty
        return weights

    def select(self) -> int:
        wheel = np.cumsum(self.weights())
        block = int(np.searchsorted(wheel, self._random.random() * wheel[-1]))
        self.ages += 1
        self.ages[block] = 1
        return block

    def subsets(self, block: int) -> int:
        """Equation 1, but never 0, or a block that was once solved would never be learned again."""
        return max(1, math.ceil(MAX_SUBSETS * self.errors[block]))

    def report(self, block: int, error: float, difficulty: float) -> None:
        self.errors[block] = error
        self.difficulties[block] = difficulty
