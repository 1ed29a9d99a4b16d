"""The learner for callers who have one row at a time, where the cost of a call is what counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from paretostream.model.codebook import encode
from paretostream.programs.blocks import gather
from paretostream.programs.jit import announce_compiling, kernel
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.cells import Cells
from paretostream.sbb.algorithm import advance
from paretostream.sbb.learner import Learner, Refusal
from paretostream.sbb.parts import champion_bids

NO_CHAMPION = -1
Integers = NDArray[np.int64]
Entries = tuple[Callable[..., int], Callable[..., int]]

_ENTRIES: dict[type, Entries] = {}


@dataclass(slots=True)
class _Calls:
    """What stays the same from row to row, until the state is rebuilt or the fields change."""

    state: Any
    fields: tuple[str, ...]
    columns: Integers
    is_plain: bool
    """Whether such rows need neither taps nor room for a new field."""
    labels: dict[str, Integers]
    review: NDArray[np.bool_]
    bids: NDArray[np.float64]
    advance: Callable[..., int]
    answer: Callable[..., int]


class RowLearner(Learner):
    """Reaches the same state as `learn`, and bids as `champion()` does without building it.

    A row is an unlabelled batch of one.
    """

    _calls: _Calls | None = None

    @property
    def classes(self) -> list[Label]:
        return self._vocabulary.classes

    def learn_row(self, row: Batch, label: Label) -> list[Refusal]:
        calls = self._calls_for(row)
        labels = calls.labels.get(class_key(label))
        if calls.is_plain and labels is not None and row.texts.keys() <= self._texts.keys():
            cells = self._profile.encode(row).cells
            taken = calls.advance(calls.state, cells, calls.columns, labels, 0)
            if calls.review[0]:
                self._learn_familiar(_labelled(row, label).take(slice(0)))
            if taken:
                return []
        return self.learn(_labelled(row, label))

    def answer(self, row: Batch) -> tuple[int, NDArray[np.float64]]:
        """The winner among `classes`, or NO_CHAMPION, and their bids until the next call."""
        row = self.taps.peek(row)
        if self._profile.codebook:
            row = encode(self._profile.codebook, row)
        calls = self._calls_for(row)
        return calls.answer(calls.state, row.cells, calls.columns, calls.bids), calls.bids

    def _calls_for(self, row: Batch) -> _Calls:
        calls, state = self._calls, self._profile.state
        if calls is None or calls.state is not state:
            indices = np.arange(len(self.classes), dtype=np.int64)[:, np.newaxis]
            labels = dict(zip(map(class_key, self.classes), indices, strict=True))
            review, bids = state.stream.clock["review"], np.zeros(len(labels))
            calls = _Calls(
                state, row.fields, *self._layout(row), labels, review, bids, *_entries(state)
            )
            self._calls = calls
        elif calls.fields != row.fields:
            calls.fields, (calls.columns, calls.is_plain) = row.fields, self._layout(row)
        return calls

    def _layout(self, row: Batch) -> tuple[Integers, bool]:
        untapped = self.schema.taps == 1 and not self.schema.tap_labels
        known = set(self._vocabulary.fields).issuperset(row.fields)
        return self._vocabulary.columns(row), untapped and known


def _labelled(row: Batch, label: Label) -> Batch:
    return replace(row, classes=(label,), labels=np.zeros(1, np.int32))


def _entries(state: Any) -> Entries:
    """Both kernels, compiled for a profile. numba takes longer to type a state than to run them."""
    if type(state) not in _ENTRIES:
        shared = numba.typeof(state), numba.float64[:, ::1], numba.int64[::1]
        with announce_compiling():
            _ENTRIES[type(state)] = (
                advance.compile((*shared, numba.int64[::1], numba.int64)),  # type: ignore[attr-defined]
                _answer.compile((*shared, numba.float64[::1])),  # type: ignore[attr-defined]
            )
    return _ENTRIES[type(state)]


@kernel
def _answer(state: Any, cells: Cells, columns: Integers, bids: NDArray[np.float64]) -> int:
    stream = state.stream
    gather(cells, columns, 0, 1, stream.scratch.block)
    if not champion_bids(state, 1):
        return NO_CHAMPION
    for label in range(len(bids)):
        bids[label] = stream.scratch.bids[label, 0] + stream.offsets[label]
    return int(np.argmax(bids))
