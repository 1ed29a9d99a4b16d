"""Arrays of numbers as batches: only the columns that a model reads, a cacheful at a time."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.jit import kernel
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING, Cells

NUMBERS = frozenset(map(np.dtype, ["float32", "float64", "int32", "int64", "uint8"]))
SLICE_CELLS = 1 << 16
MIN_SLICE_ROWS = 1024
TILE_ROWS = 256
"""Copied for every column before the next are, which suits arrays in either order."""


def number_columns(X: Any) -> int:
    """The width of a plain array with rows of numbers. Of anything else, -1."""
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype in NUMBERS and len(X)
    return X.shape[1] if is_plain else -1


class ArrayReader:
    """Gives what `from_table` would, for fields that are not `categorical`."""

    def __init__(self, columns: Mapping[str, int]) -> None:
        # From left to right, so that neighbours find their cache lines loaded.
        self._fields = fields = tuple(sorted(columns, key=columns.__getitem__))
        self._columns = np.array(sorted(columns.values()), np.int64)
        self._last = max(columns.values(), default=0)
        self._step = max(MIN_SLICE_ROWS, SLICE_CELLS >> len(fields).bit_length())

    def suits(self, X: Any) -> bool:
        return number_columns(X) > self._last

    def batches(self, X: NDArray[Any]) -> Iterable[Batch]:
        if len(X) <= self._step:
            return (self._batch(X),)
        return (self._batch(X[row : row + self._step]) for row in range(0, len(X), self._step))

    def _batch(self, X: NDArray[Any]) -> Batch:
        cells = np.empty((len(self._fields), len(X)))
        _copy(X, self._columns, cells)
        return Batch(self._fields, cells)


@kernel
def _copy(table: NDArray[Any], columns: NDArray[np.int64], cells: Cells) -> None:
    for first in range(0, len(table), TILE_ROWS):
        for field, column in enumerate(columns):
            values, out = table[first : first + TILE_ROWS, column], cells[field][first:]
            for row in range(len(values)):
                out[row] = values[row]
            # Apart, since this loop can work on many rows at once and the strided one cannot.
            for row in range(len(values)):
                out[row] = out[row] if abs(out[row]) < np.inf else MISSING
