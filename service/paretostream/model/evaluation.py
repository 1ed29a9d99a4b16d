"""How well a model answers: the confusion matrix, and the rates that follow from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.errors import UserError
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.limits import MAX_TRUE_CLASSES
from paretostream.records.roles import tapped_field
from paretostream.records.taps import Taps

if TYPE_CHECKING:
    from paretostream.model.model import Model


class Rates(NamedTuple):
    """One class against the rest. A rate with nothing to count is None."""

    rows: float
    dr: float | None
    fpr: float | None
    precision: float | None
    alert_rate: float | None
    """The share of all rows that were given this class."""


class Confusion:
    """Counts by the true class's key, then by the predicted one's. They may be weights."""

    def __init__(self) -> None:
        self.counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(int))

    def add(self, true: str, predicted: str, count: float = 1) -> None:
        self.counts[true][predicted] += count

    def add_batch(self, batch: Batch, classes: Sequence[Label], winners: NDArray[np.int64]) -> None:
        """`winners` are indices into `classes`, one for each of the labelled batch's rows."""
        assert batch.labels is not None
        pairs = batch.labels.astype(np.int64) * len(classes) + winners
        for pair, count in np.transpose(np.unique(pairs, return_counts=True)).tolist():
            true, predicted = divmod(pair, len(classes))
            self.add(class_key(batch.classes[true]), class_key(classes[predicted]), count)

    @property
    def classes(self) -> list[str]:
        """Those that occurred or were predicted, with `2` before `10`."""
        keys = set(self.counts).union(*self.counts.values())
        return sorted(keys, key=lambda key: key.zfill(20) if key.isdigit() else key)

    @property
    def rows(self) -> float:
        return sum(sum(row.values()) for row in self.counts.values())

    def count(self, true: str, predicted: str) -> float:
        return self.counts.get(true, {}).get(predicted, 0)

    def rates(self, key: str) -> Rates:
        hits, total = self.count(key, key), self.rows
        rows = sum(self.counts.get(key, {}).values())
        given = sum(row.get(key, 0) for row in self.counts.values())
        false_alarms = _ratio(given - hits, total - rows)
        return Rates(
            rows, _ratio(hits, rows), false_alarms, _ratio(hits, given), _ratio(given, total)
        )

    @property
    def detection_rates(self) -> dict[str, float]:
        """Of the classes that occurred."""
        totals = {key: sum(row.values()) for key, row in self.counts.items()}
        return {key: self.count(key, key) / rows for key, rows in totals.items() if rows}

    @property
    def average_dr(self) -> float | None:
        rates = self.detection_rates
        return _ratio(sum(sorted(rates.values())), len(rates))

    @property
    def accuracy(self) -> float | None:
        return _ratio(sum(self.count(key, key) for key in self.counts), self.rows)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def evaluate(model: "Model", batches: Iterable[Batch]) -> Confusion:
    """On raw labelled batches, which are their own history if the model reads taps."""
    confusion = Confusion()
    for batch in labelled_rows(model, batches):
        confusion.add_batch(batch, model.classes, model.classify(batch))
    return confusion


def labelled_rows(model: "Model", batches: Iterable[Batch]) -> Iterator[Batch]:
    """Labelled batches with their taps, for as long as the labels can pass for classes."""
    keys: set[str] = set()
    for batch in tapped(model, batches):
        keys.update(map(class_key, batch.classes))
        if len(keys) > MAX_TRUE_CLASSES:
            raise UserError(
                f"more than {MAX_TRUE_CLASSES:,} distinct labels: {model.schema.label!r} "
                "probably holds an id, a measurement or free text rather than the class"
            )
        yield batch


def tapped(model: "Model", batches: Iterable[Batch]) -> Iterator[Batch]:
    return map(Taps(model.schema).push, batches)


def source_fields(model: "Model") -> tuple[str, ...]:
    """The fields that a file must have for the model: a tap reads its field's earlier rows."""
    fields = {tapped_field(name, model.schema) for name in model.fields}
    return tuple(sorted(fields - {model.schema.label}))
