"""The one shuffle, so that a seed orders rows alike for `train` and for the producer."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from paretostream.records.batch import Batch, concatenate

_BATCH_ROWS = 8192


def permutation(rows: int, seed: int) -> NDArray[np.intp]:
    """Row `permutation(rows, seed)[i]` of the file comes i-th."""
    # NumPy keeps a bit generator's raw stream fixed between versions, but not Generator's methods.
    return np.argsort(np.random.PCG64(seed).random_raw(rows), kind="stable")


def shuffled(batches: Iterable[Batch], seed: int) -> Iterator[Batch]:
    """Holds all the rows in memory."""
    rows = concatenate(list(batches))
    order = permutation(len(rows), seed)
    for start in range(0, len(rows), _BATCH_ROWS):
        yield rows.take(order[start : start + _BATCH_ROWS])
