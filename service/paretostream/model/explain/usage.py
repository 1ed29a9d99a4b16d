"""What a model makes of real rows: which symbionts win, and which fields matter."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from paretostream.model.codebook import encode
from paretostream.model.explain.trends import trend
from paretostream.model.model import Model, Usage
from paretostream.records.batch import Batch, class_key, concatenate

SAMPLE_ROWS = 2048
MIN_CLASS_ROWS = 16
MIN_TREND_SHARE = 0.02
"""A field that changes fewer answers has no trend worth stating."""


def spread(count: int, classes: int) -> NDArray[np.intp]:
    """A class's part of the sample, evenly over its `count` rows. A rare class repeats its rows."""
    size = max(SAMPLE_ROWS // classes, MIN_CLASS_ROWS)
    return np.arange(size) * count // size


def balanced_sample(batches: Iterable[Batch], fields: tuple[str, ...]) -> Batch:
    """Of labelled batches of any length, in bounded memory, with equally many rows a class."""
    kept: dict[str, _Thinned] = {}
    for batch in batches:
        assert batch.labels is not None
        rows = Batch(fields, batch.columns(fields))
        for label in np.unique(batch.labels).tolist():
            members = rows.take(np.flatnonzero(batch.labels == label))
            kept.setdefault(class_key(batch.classes[label]), _Thinned()).add(members)
    samples = [kept[key].rows for key in sorted(kept)]
    return concatenate([rows.take(spread(len(rows), len(kept))) for rows in samples])


def measured(model: Model, sample: Batch) -> Model:
    """The model with its usage on the sample."""
    if not len(sample):
        return model
    rows = encode(model.codebook, Batch(model.fields, sample.columns(model.fields)))
    coded = replace(model, codebook={})
    labels = coded.classify(rows)
    bids = coded.bids_of([symbiont.code for symbiont in model.symbionts], rows)
    wins = np.bincount(model.best_symbionts(bids, labels), minlength=len(model.symbionts))
    changes = [_changes(coded, rows, field, labels) for field in range(len(model.fields))]
    trends = (
        trend(coded, model.codebook.get(name, ()), rows, field)
        for field, name in enumerate(model.fields)
        if changes[field] >= MIN_TREND_SHARE * len(rows)
    )
    usage = Usage(len(rows), tuple(wins.tolist()), tuple(changes), tuple(filter(None, trends)))
    return replace(model, usage=usage)


def _changes(model: Model, rows: Batch, field: int, labels: NDArray[np.int64]) -> int:
    """How many answers change when each row takes this field's value from another row."""
    column = rows.cells[field].copy()
    # Multiplying by the golden ratio scrambles the rows alike on every machine.
    rows.cells[field] = column[np.argsort(np.arange(len(rows)) * 0x9E3779B1 % 2**32)]
    changes = np.count_nonzero(model.classify(rows) != labels)
    rows.cells[field] = column
    return int(changes)


class _Thinned:
    """Every row so far, or every second, or every fourth."""

    def __init__(self) -> None:
        self.rows = concatenate([])
        self._seen, self._stride = 0, 1

    def add(self, batch: Batch) -> None:
        chosen = batch.take(slice(-self._seen % self._stride, None, self._stride))
        self.rows, self._seen = concatenate([self.rows, chosen]), self._seen + len(batch)
        while len(self.rows) > SAMPLE_ROWS:
            self.rows, self._stride = self.rows.take(slice(None, None, 2)), 2 * self._stride
