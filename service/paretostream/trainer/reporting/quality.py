"""How well a champion does on rows that it has not learned: the test rows, and the newest."""

from collections import deque

from paretostream.model.evaluation import Confusion
from paretostream.model.model import Model
from paretostream.records.batch import Batch
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from paretostream.trainer.held_out import HeldOut
from paretostream.trainer.reporting.report import Alerts, Quality

# At a false-alarm rate of 0.1% that is a hundred alarms, and so an error of a tenth.
RECENT_ROWS = 100_000
_PARTS = 10


def on_test_rows(model: Model | None, held_out: HeldOut, positive: str | None) -> Quality | None:
    if model is None or not len(held_out.rows):
        return None
    sample, scaled = Confusion(), Confusion()
    sample.add_batch(held_out.rows, model.classes, model.classify(held_out.rows))
    # Accuracy, precision and the alert rate depend on each class's real size.
    for true, row in sample.counts.items():
        weight = held_out.class_rows[true] / sum(row.values())
        for predicted, count in row.items():
            scaled.add(true, predicted, count * weight)
    return _quality(scaled, len(held_out.rows), positive)


class RecentRows:
    """What the served champions made of the stream's latest rows, before those were learned."""

    def __init__(self, taps: Taps, schema: Schema) -> None:
        self._taps = Taps(schema)
        self._taps.restore(taps.snapshot())
        self._parts = deque([Confusion()], _PARTS + 1)
        self._rows_in_last = 0

    def score(self, model: Model | None, batch: Batch) -> None:
        tapped = self._taps.push(batch)
        if model is None:
            return
        if self._rows_in_last >= RECENT_ROWS // _PARTS:
            self._parts.append(Confusion())
            self._rows_in_last = 0
        self._parts[-1].add_batch(tapped, model.classes, model.classify(tapped))
        self._rows_in_last += len(batch)

    def quality(self, classes: dict[str, int], positive: str | None) -> Quality | None:
        """Over the learner's `classes`, which leaves out the labels that it refused."""
        total = Confusion()
        for part in self._parts:
            for true in filter(part.counts.__contains__, classes):
                for predicted, count in part.counts[true].items():
                    total.add(true, predicted, count)
        return _quality(total, round(total.rows), positive)


def _quality(confusion: Confusion, rows: int, positive: str | None) -> Quality | None:
    average_dr, accuracy = confusion.average_dr, confusion.accuracy
    if average_dr is None or accuracy is None:
        return None
    return Quality(
        rows=rows,
        avg_dr=average_dr,
        accuracy=accuracy,
        dr=confusion.detection_rates,
        confusion={
            true: {predicted: round(count) for predicted, count in row.items()}
            for true, row in confusion.counts.items()
        },
        alerts=None if positive is None else _alerts(confusion, positive),
    )


def _alerts(confusion: Confusion, positive: str) -> Alerts:
    rates = confusion.rates(positive)
    return Alerts(
        positive=positive,
        fpr=rates.fpr,
        precision=rates.precision,
        recall=rates.dr,
        alert_rate=rates.alert_rate,
    )
