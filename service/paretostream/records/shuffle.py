"""The one shuffle, so that a seed orders rows alike for `train` and for the producer."""

import numpy as np
from numpy.typing import NDArray


def permutation(rows: int, seed: int) -> NDArray[np.intp]:
    """Row `permutation(rows, seed)[i]` of the file comes i-th."""
    # NumPy keeps a bit generator's raw stream fixed between versions, but not Generator's methods.
    return np.argsort(np.random.PCG64(seed).random_raw(rows), kind="stable")
