"""Python records as rows, one after another. Most have the keys of the one before."""

import math
from collections.abc import Mapping
from typing import Any

from paretostream.errors import UserError
from paretostream.records.batch import Batch
from paretostream.records.cells import clear_infinities
from paretostream.records.flatten import SCALAR_TYPES, flatten
from paretostream.records.layout import lay_out, row_of
from paretostream.records.messages import Record
from paretostream.records.schema import Schema
from paretostream.records.values import Texts


class RecordReader:
    """Gives what `from_records` would. A record that is tested and then learned is typed once."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._lay_out(())
        self._type(())

    def __reduce__(self) -> tuple[type, tuple[Schema]]:
        return RecordReader, (self.schema,)

    def read(self, record: Mapping[Any, Any]) -> Batch:
        if not SCALAR_TYPES.issuperset(map(type, record.values())):
            record = _flat(record)
        keys, values = tuple(record), tuple(record.values())
        if keys != self._keys:
            self._lay_out(keys)
            self._type(values)
        elif values != self._values:
            self._type(values)
        return self._row

    def _lay_out(self, keys: tuple[Any, ...]) -> None:
        names = tuple(_flat(dict.fromkeys(keys)))
        if self.schema.label in names:
            raise UserError(
                f"x has a field {self.schema.label!r}, which is the name that this model gave "
                "its labels: rename the field"
            )
        self._keys, self._names, self._layout = keys, names, lay_out(names, self.schema)

    def _type(self, values: tuple[Any, ...]) -> None:
        texts: Texts = {}
        cells = row_of(dict(zip(self._names, values, strict=True)), self._layout, texts)
        if not _are_finite_numbers(values):
            clear_infinities(cells)
        self._values, self._row = values, Batch(self._layout.fields, cells, texts)


def _flat(record: Mapping[Any, Any]) -> Record:
    try:
        return flatten(record)
    except ValueError as error:
        raise UserError(str(error)) from None


def _are_finite_numbers(values: tuple[Any, ...]) -> bool:
    try:
        return math.isfinite(sum(values))
    except (TypeError, OverflowError):
        return False
