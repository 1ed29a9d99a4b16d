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
        self._lay_out({})
        self._type({})

    def __reduce__(self) -> tuple[type, tuple[Schema]]:
        return RecordReader, (self.schema,)

    def read(self, record: Mapping[Any, Any]) -> Batch:
        is_flat = SCALAR_TYPES.issuperset(map(type, record.values()))
        if is_flat and record == self._record:
            return self._row
        flat = dict(record)
        if not is_flat or tuple(flat) != self._keys:
            try:
                flat = flatten(record)
            except ValueError as error:
                raise UserError(str(error)) from None
            self._lay_out(flat)
        self._type(flat)
        return self._row

    def _lay_out(self, record: Record) -> None:
        if self.schema.label in record:
            raise UserError(
                f"x has a field {self.schema.label!r}, which is the name that this model gave "
                "its labels: rename the field"
            )
        self._keys, self._layout = tuple(record), lay_out(tuple(record), self.schema)

    def _type(self, record: Record) -> None:
        texts: Texts = {}
        cells = row_of(record, self._layout, texts)
        if not _all_finite(record):
            clear_infinities(cells)
        self._record, self._row = record, Batch(self._layout.fields, cells, texts)


def _all_finite(record: Record) -> bool:
    return math.isfinite(sum([value for value in record.values() if type(value) is float]))
