"""Held-out test rows: a uniform sample of each class, in bounded memory.

Each row draws a random number, and a class keeps its rows with the lowest. That is a uniform
sample of all that it was sent, whatever their order or batching, and stays one when it shrinks.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paretostream.records.batch import Batch, class_key, concatenate
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.limits import MAX_CLASSES
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from paretostream.trainer.checkpoints.state import Arrays, HeldOutState

MAX_ROWS_PER_CLASS = 20_000
MAX_CELLS = 1 << 21


class HeldOut:
    def __init__(self, schema: Schema, state: HeldOutState, arrays: Arrays) -> None:
        self.class_rows = dict(state.class_rows)
        cells = arrays.get("cells", np.empty((0, 0)))
        labels = arrays.get("labels", np.empty(0, np.int32))
        self.rows = Batch(state.fields, cells, {}, list(self.class_rows), labels)
        self._draws: NDArray[np.float64] = arrays.get("draws", np.empty(0))
        self._rows_per_class = state.rows_per_class or MAX_ROWS_PER_CLASS
        self._generator = np.random.Generator(np.random.PCG64(0))
        self._generator.bit_generator.advance(sum(self.class_rows.values()))  # type: ignore[attr-defined]
        self._taps = Taps(schema)
        if state.taps is not None:
            self._taps.restore(state.taps)

    def add(self, batch: Batch) -> list[int]:
        """Returns the rows that were refused, being past the limit on classes."""
        batch = self._taps.push(batch)
        classes = self._class_indices(batch)
        known = np.flatnonzero(classes >= 0)
        for key, count in zip(self.class_rows, np.bincount(classes[known]).tolist(), strict=False):
            self.class_rows[key] += count
        new = replace(batch, texts={}, classes=list(self.class_rows), labels=classes)
        self._merge(new.take(known), self._generator.random(len(known)))
        return np.flatnonzero(classes < 0).tolist()

    def snapshot(self) -> tuple[HeldOutState, Arrays]:
        state = HeldOutState(
            fields=self.rows.fields,
            class_rows=self.class_rows,
            rows_per_class=self._rows_per_class,
            taps=self._taps.snapshot(),
        )
        return state, {"cells": self.rows.cells, "labels": _labels(self.rows), "draws": self._draws}

    def _class_indices(self, batch: Batch) -> NDArray[np.int32]:
        """Each row's place among the classes, or -1."""
        keys = [class_key(label) for label in batch.classes]
        for used in dict.fromkeys(_labels(batch).tolist()):
            if len(self.class_rows) < MAX_CLASSES:
                self.class_rows.setdefault(keys[used], 0)
        index = {key: position for position, key in enumerate(self.class_rows)}
        return np.array([index.get(key, -1) for key in keys], np.int32)[_labels(batch)]

    def _merge(self, new: Batch, new_draws: NDArray[np.float64]) -> None:
        self._make_room(len({*self.rows.fields, *new.fields}))
        labels = np.concatenate([_labels(self.rows), _labels(new)])
        draws = np.concatenate([self._draws, new_draws])
        kept = _lowest_of_each_class(labels, draws, self._rows_per_class)
        old = len(self.rows)
        if len(kept) == old and not (kept >= old).any():
            return
        rows = concatenate([self.rows.take(kept[kept < old]), new.take(kept[kept >= old] - old)])
        used = np.flatnonzero((bits_of(rows.cells) != MISSING_BITS).any(axis=1))
        fields = tuple(rows.fields[index] for index in used)
        self.rows = Batch(fields, rows.cells[used], {}, list(self.class_rows), labels[kept])
        self._draws = draws[kept]

    def _make_room(self, fields: int) -> None:
        seen = np.array(list(self.class_rows.values()))
        while (
            self._rows_per_class > 1
            and np.minimum(seen, self._rows_per_class).sum() * fields > MAX_CELLS
        ):
            self._rows_per_class = self._rows_per_class * 3 // 4


def _labels(batch: Batch) -> NDArray[np.int32]:
    assert batch.labels is not None
    return batch.labels


def _lowest_of_each_class(
    labels: NDArray[np.int32], draws: NDArray[np.float64], count: int
) -> NDArray[np.intp]:
    keep = np.ones(len(labels), bool)
    for label in np.flatnonzero(np.bincount(labels) > count):
        members = np.flatnonzero(labels == label)
        keep[members[np.argpartition(draws[members], count)[count:]]] = False
    return np.flatnonzero(keep)
