"""Taps: the fields of earlier rows, as named features of the current one."""

from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np

from paretostream.errors import UserError
from paretostream.records.batch import Batch, concatenate
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.roles import tap_name, tapped_field
from paretostream.records.schema import Schema
from paretostream.records.values import Texts, pack_cells

_Bits = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    columns: dict[str, list[_Bits]]
    texts: list[tuple[_Bits, str]]


class Taps:
    """A shift register of rows. `amount[t-4]` is the amount four rows ago."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._lags = [tap * schema.tap_stride for tap in range(1, schema.taps)]
        self._label_lags = (self._lags or [schema.tap_stride]) if schema.tap_labels else []
        self._depth = max(self._lags + self._label_lags, default=0)
        self._history = Batch((), np.empty((0, self._depth)))

    def push(self, batch: Batch) -> Batch:
        """The batch with its tapped fields. Its rows become history."""
        if not self._depth:
            return batch
        timeline = self._timeline(batch)
        self._history = _trimmed(timeline.take(slice(-self._depth, None)))
        return self._tapped(batch, timeline)

    def peek(self, batch: Batch) -> Batch:
        """As `push`, but the history stays as it is."""
        return self._tapped(batch, self._timeline(batch)) if self._depth else batch

    def snapshot(self) -> dict[str, Any]:
        """The history, the same however its rows were batched."""
        history = self._history
        return {
            "columns": dict(zip(history.fields, bits_of(history.cells).tolist(), strict=True)),
            "texts": [[bits, text] for bits, text in sorted(history.texts.items())],
        }

    def restore(self, snapshot: object) -> None:
        try:
            stored = msgspec.convert(snapshot, _Stored)
            bits = np.array(list(stored.columns.values()), np.int64)
            cells = bits.reshape(len(stored.columns), self._depth).view(np.float64)
        except (ValueError, msgspec.ValidationError) as error:
            raise UserError(f"the stored taps are damaged: {error}") from None
        self._history = Batch(tuple(stored.columns), cells, dict(stored.texts))

    def _timeline(self, batch: Batch) -> Batch:
        """The history and then the batch, with the label as one more field if it is tapped."""
        schema = self._schema
        fields = [name for name in batch.fields if tapped_field(name, schema) == name]
        parts = [batch.columns(fields)]
        texts: Texts = dict(batch.texts)
        if schema.tap_labels and batch.labels is not None:
            classes = np.frombuffer(pack_cells(batch.classes, texts, categorical=True))
            fields.append(schema.label)
            parts.append(classes[np.newaxis, batch.labels])
        return concatenate([self._history, Batch(tuple(fields), np.concatenate(parts), texts)])

    def _tapped(self, batch: Batch, timeline: Batch) -> Batch:
        columns = {}
        for name, column in zip(timeline.fields, timeline.cells, strict=True):
            is_label = name == self._schema.label
            for lag in self._label_lags if is_label else [0, *self._lags]:
                start = self._depth - lag
                columns[tap_name(name, lag) if lag else name] = column[start : start + len(batch)]
        cells = np.array(list(columns.values())).reshape(len(columns), len(batch))
        return replace(batch, fields=tuple(columns), cells=cells, texts=timeline.texts)


def _trimmed(rows: Batch) -> Batch:
    """A copy without the fields and texts that these rows do not use."""
    bits = bits_of(rows.cells)
    used = (bits != MISSING_BITS).any(axis=1)
    fields = tuple(name for name, is_used in zip(rows.fields, used, strict=True) if is_used)
    categories = set(bits[bits > MISSING_BITS].tolist())
    texts = {category: rows.texts[category] for category in categories if category in rows.texts}
    return Batch(fields, rows.cells[used], texts)
