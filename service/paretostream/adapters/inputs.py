"""Whatever holds the rows to be classified, as the batches that a model reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from paretostream.adapters.arrays import ArrayReader
from paretostream.errors import UserError
from paretostream.model.answers.questions import unknown_reason, unknown_rows
from paretostream.model.evaluation import source_fields
from paretostream.model.model import Model
from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.decode import from_records
from paretostream.records.display import listed
from paretostream.records.flatten import scalar
from paretostream.records.labels import index_labels
from paretostream.records.tables import from_table
from paretostream.records.taps import Taps

_NUMBERED = re.compile(r"x(0|[1-9][0-9]{0,5})")


def column_names(table: Any) -> list[Any] | None:
    """None if the columns have only positions, as in an array or a frame made from one."""
    if hasattr(type(table), "collect"):
        raise UserError("X is a lazy frame: collect it first")
    # By its class, since pandas takes any other attribute for a column.
    attribute = "column_names" if hasattr(type(table), "column_names") else "columns"
    names = list(getattr(table, attribute, ()))
    return names if any(isinstance(name, str) for name in names) else None


def numbered(columns: int) -> list[str]:
    return [f"x{index}" for index in range(columns)]


class Inputs:
    """`names` are for columns that have none. Without them those are x0, x1 and so on."""

    def __init__(self, model: Model, names: Sequence[str] | None) -> None:
        self._model, self._names = model, names
        self._places = self._positions()
        numbers = [f for f in model.fields if not roles.is_categorical(f, model.schema)]
        columns = {name: self._places[name] for name in numbers if name in self._places}
        is_plain = self._places and len(columns) == len(model.fields)
        self._arrays = ArrayReader(columns) if is_plain else None

    def batches(self, X: Any) -> Iterable[Batch]:
        """One at least."""
        if self._arrays and self._arrays.suits(X):
            return self._arrays.batches(X)
        if isinstance(X, Mapping):
            raise UserError("give a list of records, an array or a data frame, not one mapping")
        if isinstance(X, Sequence) and (not X or isinstance(X[0], Mapping)):
            return [self._of_records(X)]
        return [self._of_table(X)]

    def _positions(self) -> dict[str, int]:
        if self._names is not None:
            return {name: index for index, name in enumerate(self._names)}
        known = self._model.known_fields
        is_numbered = all(map(_NUMBERED.fullmatch, known))
        return {name: int(name[1:]) for name in known} if is_numbered else {}

    def _of_records(self, records: Sequence[Any]) -> Batch:
        """As /predict reads them: each stands alone, and gives any tapped values by name."""
        for row in unknown_rows(self._model, records):
            raise UserError(f"record {row}: {unknown_reason(self._model)}")
        schema = structs.replace(self._model.schema, where=())
        decoded = from_records(records, schema, labelled=False, only=self._model.fields)
        for reject in decoded.rejects:
            raise UserError(f"record {reject.message}: {reject.reason}")
        return decoded.batch

    def _of_table(self, table: Any) -> Batch:
        """As `predict FILE` reads it: the rows are their own history."""
        model, own = self._model, column_names(table)
        if own is None and not self._places:
            raise UserError(
                f"the model reads fields by name ({listed(model.fields)}): "
                "give a data frame or a list of records"
            )
        needed = source_fields(model)
        names = self._names or (numbered(table.shape[1]) if hasattr(table, "iloc") else None)
        batch = from_table(table, model.schema, None if own else names, needed)
        if absent := [name for name in needed if name not in batch.fields]:
            raise UserError(f"X lacks columns that the model reads: {listed(absent)}")
        if model.schema.tap_labels and model.schema.label in (own or ()):
            given = np.asarray(table[model.schema.label]).tolist()
            classes, labels = index_labels(list(map(scalar, given)))
            batch = replace(batch, classes=classes, labels=labels)
        return Taps(model.schema).push(batch)
