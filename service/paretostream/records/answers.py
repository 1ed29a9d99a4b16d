"""Predictions as CSV. Formatting floats one by one would cost more than reading the input."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paretostream.records.batch import Label, class_key
from paretostream.records.display import csv_cell

_FOUR_DIGITS = np.array([b"%04d" % number for number in range(10_000)]).view(np.uint32)
# A probability's first piece has its whole part and first digit, and two more have four each.
_FIRST = np.array([b",%d.%d" % divmod(tenths, 10) for tenths in range(11)]).view(np.uint32)
_SCALE = 10**9


class AnswerWriter:
    """A row's label, then each class's probability to nine decimals."""

    def __init__(self, classes: Sequence[Label]) -> None:
        names = [csv_cell(f"p_{class_key(label)}") for label in classes]
        self.header = ",".join(["prediction", *names]).encode() + b"\n"
        self._labels = np.array([csv_cell(label).encode() for label in classes])
        self._row = np.dtype(
            [("label", self._labels.dtype), ("digits", np.uint32, (len(classes), 3)), ("end", "S1")]
        )

    def lines(self, labels: NDArray[np.int64], probabilities: NDArray[np.float64]) -> bytes:
        rows = np.empty(len(labels), self._row)
        rows["label"], rows["end"] = self._labels.take(labels), b"\n"
        whole = (probabilities * _SCALE + 0.5).astype(np.uint32)
        upper = whole // 10_000
        tenths = upper // 10_000
        digits = rows["digits"]
        digits[:, :, 0] = _FIRST.take(tenths)
        digits[:, :, 1] = _FOUR_DIGITS.take(upper - tenths * 10_000)
        digits[:, :, 2] = _FOUR_DIGITS.take(whole - upper * 10_000)
        # NumPy pads the shorter labels with NUL, which no cell holds.
        return rows.tobytes().replace(b"\0", b"")
