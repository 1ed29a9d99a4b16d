"""Fields that give the label away, by their value or by their mere presence.

Each field alone predicts one half of the rows from the other half. The rates are taken class by
class, so a sample need not have the stream's mix of classes.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.records.batch import Batch, class_key
from paretostream.records.cells import MISSING_BITS, Cells, bits_of
from paretostream.records.inspection.traits import is_counter, is_timestamp

MIN_CLASS_ROWS = 10
MAX_CLASS_ROWS = 5000
MAX_LEAK_CLASSES = 32
LEAK_DR = 0.93
"""The average DR that no honest field reaches alone."""
STRICT_DR = 0.99
"""The bar while rare classes may be yet to show. An honest field may well part the common ones."""
FEW_ROWS, PATIENT_ROWS = 1000, 10_000
PARTIAL_DR, PARTIAL_FPR = 0.3, 0.001
"""A field also leaks if it marks this share of a rare class, and next to no other row."""
_QUANTILES = np.linspace(0, 1, 17)

Indices = NDArray[np.intp]


class Leak(NamedTuple):
    field: str
    by: Literal["value", "presence"]
    label: str
    """The key of the class that it gives away best."""
    reason: str


def find_leaks(batch: Batch) -> list[Leak]:
    keys, groups = _rows_by_class(batch)
    if len(keys) < 2:
        return []
    rows = np.concatenate(groups)
    labels = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    some_too_rare = len(keys) < len(np.unique(np.asarray(batch.labels)))
    early = len(keys) > 2 and len(batch) < (PATIENT_ROWS if some_too_rare else FEW_ROWS)
    leaks = []
    for name, cells in zip(batch.fields, batch.cells, strict=True):
        column = cells[rows]
        leak = _by_presence(name, column, labels, keys)
        # Where classes come in runs, or rare rows are kept longer, time alone tells them apart.
        if not leak and not is_timestamp(column, batch.texts) and not is_counter(column):
            leak = _by_value(name, column, labels, keys, STRICT_DR if early else LEAK_DR)
        leaks += [leak] if leak else []
    return leaks


def _rows_by_class(batch: Batch) -> tuple[list[str], list[Indices]]:
    """The classes with enough rows to judge, largest first, and an even sample of each."""
    if batch.labels is None or not len(batch):
        return [], []
    keys, merged = np.unique(
        np.array(list(map(class_key, batch.classes)), object), return_inverse=True
    )
    labels = merged[batch.labels]
    counts = np.bincount(labels)
    largest = np.argsort(-counts, kind="stable")[:MAX_LEAK_CLASSES]
    largest = largest[counts[largest] >= MIN_CLASS_ROWS]
    steps = -(-counts // MAX_CLASS_ROWS)
    return keys[largest].tolist(), [np.flatnonzero(labels == c)[:: steps[c]] for c in largest]


def _by_presence(name: str, column: Cells, labels: Indices, keys: list[str]) -> Leak | None:
    rows = np.bincount(labels)
    present = np.bincount(labels, bits_of(column) != MISSING_BITS)
    for label in reversed(range(len(keys))):
        for word, marked in (("present", present), ("missing", rows - present)):
            others = rows.sum() - rows[label]
            dr, fpr = marked[label] / rows[label], (marked.sum() - marked[label]) / others
            if (dr + 1 - fpr) / 2 >= LEAK_DR or (label and _marks_part(dr, fpr, others)):
                reason = f"{word} in {dr:.0%} of {keys[label]!r} rows and {fpr:.1%} of the others"
                return Leak(name, "presence", keys[label], reason)
    return None


def _by_value(
    name: str, column: Cells, labels: Indices, keys: list[str], bar: float
) -> Leak | None:
    bins = _bins(column, labels, len(keys))
    guesses, sure = np.empty_like(labels), np.empty(len(labels), bool)
    odd = np.arange(len(labels)) % 2 == 1
    for seen, unseen in ((odd, ~odd), (~odd, odd)):
        counts = np.zeros((bins.max() + 1, len(keys)))
        np.add.at(counts, (bins[seen], labels[seen]), 1)
        shares = counts / counts.sum(axis=0)
        guesses[unseen] = shares.argmax(axis=1)[bins[unseen]]
        sure[unseen] = (shares[:, 1] > shares[:, 0] / PARTIAL_FPR)[bins[unseen]]
    rows = np.bincount(labels)
    rates = np.bincount(labels, guesses == labels) / rows
    if rates.mean() >= bar:
        reason = f"its value alone gives an average DR of {rates.mean():.0%}"
        return Leak(name, "value", keys[1 + rates[1:].argmax()], reason)
    # Among many classes it is usual for one to stand apart in some measurement.
    fpr, dr = (np.bincount(labels, sure) / rows)[:2]
    if len(keys) == 2 and _marks_part(dr, fpr, rows[0]):
        reason = f"its value marks {dr:.0%} of {keys[1]!r} rows and {fpr:.1%} of the others"
        return Leak(name, "value", keys[1], reason)
    return None


def _marks_part(dr: float, fpr: float, others: int) -> bool:
    """One false alarm is added, so that a few clean rows prove nothing."""
    return dr >= PARTIAL_DR and fpr + 1 / others <= 2 * PARTIAL_FPR


def _bins(column: Cells, labels: Indices, classes: int) -> Indices:
    """Each category is a bin, and each number goes to the nearest quantile of any class."""
    bits = bits_of(column).copy()
    numeric = bits < MISSING_BITS
    groups = (column[numeric & (labels == label)] for label in range(classes))
    knots = [np.quantile(group, _QUANTILES, method="lower") for group in groups if len(group)]
    if knots:
        halves = np.unique(knots) / 2
        bits[numeric] = np.searchsorted(halves[:-1] + halves[1:], column[numeric])
    return np.unique(bits, return_inverse=True)[1]
