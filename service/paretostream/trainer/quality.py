"""How well a champion does on rows that it has not learned: the test rows, and the newest."""

from collections import Counter, deque
from collections.abc import Mapping

import numpy as np

from paretostream.model.model import Model
from paretostream.records.batch import Batch, class_key
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from paretostream.trainer.held_out import HeldOut
from paretostream.trainer.report import Quality

Counts = Mapping[tuple[str, str], float]

# At a false-alarm rate of 0.1% that is a hundred alarms, and so an error of a tenth.
RECENT_ROWS = 100_000
_PARTS = 10


def on_test_rows(model: Model | None, held_out: HeldOut, positive: str | None) -> Quality | None:
    if model is None or not len(held_out.rows):
        return None
    counts = _count(model, held_out.rows)
    kept = _rows_by_class(counts)
    # Accuracy, precision and the alert rate depend on each class's real size.
    scaled = {pair: n * held_out.class_rows[pair[0]] / kept[pair[0]] for pair, n in counts.items()}
    return _quality(scaled, len(held_out.rows), positive)


class RecentRows:
    """What the served champions made of the stream's latest rows, before those were learned."""

    def __init__(self, taps: Taps, schema: Schema) -> None:
        self._taps = Taps(schema)
        self._taps.restore(taps.snapshot())
        self._parts: deque[Counter[tuple[str, str]]] = deque([Counter()], _PARTS + 1)

    def score(self, model: Model | None, batch: Batch) -> None:
        tapped = self._taps.push(batch)
        if model is not None:
            if self._parts[-1].total() >= RECENT_ROWS // _PARTS:
                self._parts.append(Counter())
            self._parts[-1].update(_count(model, tapped))

    def quality(self, positive: str | None) -> Quality | None:
        counts: Counter[tuple[str, str]] = sum(self._parts, Counter())
        return _quality(counts, counts.total(), positive) if counts else None


def _count(model: Model, batch: Batch) -> Counter[tuple[str, str]]:
    assert batch.labels is not None
    width = len(model.classes)
    cells, rows = np.unique(batch.labels * width + model.classify(batch), return_counts=True)
    counts: Counter[tuple[str, str]] = Counter()
    for cell, n in zip(cells.tolist(), rows.tolist(), strict=True):
        counts[class_key(batch.classes[cell // width]), class_key(model.classes[cell % width])] += n
    return counts


def _rows_by_class(counts: Counts) -> dict[str, float]:
    rows: dict[str, float] = {}
    for (true, _), n in counts.items():
        rows[true] = rows.get(true, 0) + n
    return rows


def _quality(counts: Counts, rows: int, positive: str | None) -> Quality:
    sizes = _rows_by_class(counts)
    dr = {key: counts.get((key, key), 0) / size for key, size in sizes.items()}
    confusion: dict[str, dict[str, int]] = {}
    for (true, predicted), n in counts.items():
        confusion.setdefault(true, {})[predicted] = round(n)
    return Quality(
        rows=rows,
        avg_dr=sum(dr.values()) / len(dr),
        accuracy=sum(dr[k] * sizes[k] for k in dr) / sum(sizes.values()),
        dr=dr,
        confusion=confusion,
    )
