"""What a sample of rows holds, before any training."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np
from msgspec import Struct

from paretostream.records.batch import Batch, class_key, concatenate, label_text
from paretostream.records.cells import MISSING_BITS, Cells, bits_of
from paretostream.records.inspection.leaks import find_leaks
from paretostream.records.inspection.traits import is_id, is_timestamp
from paretostream.records.labels import NO_LABEL
from paretostream.records.limits import MAX_CLASSES, MAX_FIELDS, MAX_SPARSE_CELLS

_LABEL_NAME = re.compile(r"label|target|class|outcome|fraud|churn|^y$|^is_", re.IGNORECASE)


class Field(Struct):
    name: str
    kind: Literal["numeric", "categorical", "mixed", "empty"]
    missing: float
    """A share of the rows."""
    distinct: int


class Survey(Struct):
    rows: int
    fields: list[Field]
    labels: dict[str, int]
    """Rows by class, most first."""
    unlabelled: int
    likely_ids: list[str]
    likely_timestamps: list[str]
    likely_leaks: list[str]
    leak_reasons: dict[str, str]

    def likely_labels(self) -> list[str]:
        """Fields that could be the label, those named like one first."""
        names = [field.name for field in self.fields if 2 <= field.distinct <= MAX_CLASSES]
        return sorted(names, key=lambda name: not _LABEL_NAME.search(name))


def first_rows(batches: Iterable[Batch], rows: int) -> Batch:
    """That many, or fewer if they are so wide that memory sets the limit."""
    kept: list[Batch] = []
    fields: set[str] = set()
    total = 0
    for batch in batches:
        fields.update(batch.fields)
        kept.append(batch.take(slice(rows - total)))
        total += len(kept[-1])
        if total == rows or len(fields) > MAX_FIELDS or total * len(fields) > 2 * MAX_SPARSE_CELLS:
            break
    return concatenate(kept)


def survey(batch: Batch) -> Survey:
    """Rows whose label is NO_LABEL count for the fields, but not for the leaks."""
    labels: Counter[str] = Counter()
    labelled = batch.take(slice(0))
    if batch.labels is not None:
        names: dict[str, str] = {}
        for label, count in zip(batch.classes, np.bincount(batch.labels).tolist(), strict=False):
            labels[names.setdefault(class_key(label), label_text(label))] += count
        del labels[NO_LABEL]
        is_given = np.array([label != NO_LABEL for label in batch.classes])
        labelled = batch.take(np.flatnonzero(is_given[batch.labels]))
    columns = dict(zip(batch.fields, batch.cells, strict=True))
    times = [name for name, column in columns.items() if is_timestamp(column, batch.texts)]
    leaks = {leak.field: leak.reason for leak in find_leaks(labelled)}
    return Survey(
        rows=len(batch),
        fields=[_field(name, column) for name, column in columns.items()],
        labels=dict((+labels).most_common()),
        unlabelled=len(batch) - len(labelled),
        likely_ids=[name for name in columns if name not in times and is_id(name, columns[name])],
        likely_timestamps=times,
        likely_leaks=list(leaks),
        leak_reasons=leaks,
    )


def _field(name: str, column: Cells) -> Field:
    bits = bits_of(column)
    values = np.unique(bits[bits != MISSING_BITS])
    missing = float(np.mean(bits == MISSING_BITS))
    if not len(values):
        return Field(name, "empty", missing, 0)
    if values[-1] < MISSING_BITS:
        return Field(name, "numeric", missing, len(values))
    return Field(name, "mixed" if values[0] < MISSING_BITS else "categorical", missing, len(values))
