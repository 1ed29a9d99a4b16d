"""Label noise: a share of rows gets one of the other classes, each as likely."""

from array import array
from collections.abc import Iterable
from contextlib import suppress

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.errors import UserError
from paretostream.records.batch import Label, class_key
from paretostream.records.flatten import flatten
from paretostream.records.labels import label_fault
from paretostream.records.messages import Record

_UNLABELLED = -1


def flip(labels: NDArray[np.int32], classes: int, share: float, seed: int) -> NDArray[np.int32]:
    """Class indices, each changed with probability `share`. Negative ones are left alone."""
    # A stream of its own, so that a row's place in the shuffle says nothing about its noise.
    raw = np.random.PCG64([seed, 1]).random_raw((len(labels), 2))
    chosen = ((raw[:, 0] >> np.uint64(11)) < share * 2**53) & (labels >= 0)
    step = 1 + (raw[:, 1] % np.uint64(classes - 1)).astype(np.int32)
    return np.where(chosen, (labels + step) % classes, labels).astype(np.int32)


class NoisyLabels:
    """Rewrites the JSON lines whose label `flip` changes."""

    def __init__(self, lines: Iterable[bytes], field: str, share: float, seed: int) -> None:
        self._field = field
        self._classes: list[Label] = []
        self._true = self._index(lines)
        if len(self._classes) < 2:
            raise UserError(f"--noise needs two classes or more in the field {field!r} (--label)")
        self._noisy = flip(self._true, len(self._classes), share, seed)

    def apply(self, row: int, line: bytes) -> bytes:
        if self._noisy[row] == self._true[row]:
            return line
        return msgspec.json.encode(_record(line) | {self._field: self._classes[self._noisy[row]]})

    def _index(self, lines: Iterable[bytes]) -> NDArray[np.int32]:
        labels = array("i")
        positions: dict[str, int] = {}
        for line in lines:
            label = _record(line).get(self._field)
            if label is None or label_fault(label, self._field):
                labels.append(_UNLABELLED)
                continue
            labels.append(positions.setdefault(class_key(label), len(positions)))
            if len(positions) > len(self._classes):
                self._classes.append(label)
        return np.array(labels, np.int32)


def _record(line: bytes) -> Record:
    """Flat, since the label may be nested. Empty if the trainer is going to reject it."""
    with suppress(ValueError, msgspec.DecodeError):
        return flatten(msgspec.json.decode(line, type=dict))
    return {}
