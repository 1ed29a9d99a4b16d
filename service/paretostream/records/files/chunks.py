"""Rows of a CSV or Parquet file, as a batch or as JSON lines."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.columns import ColumnReader, distinct
from paretostream.records.files.spelling import Ambiguous, json_value, respell, unpadded
from paretostream.records.labels import NO_LABEL, label_fault, label_from_text
from paretostream.records.schema import Schema
from paretostream.records.values import Texts, category_text

Rows = NDArray[np.intp]
Places = dict[str, int]
"""Columns' positions in the file, by name."""


class RowError(ValueError):
    """A row of a file cannot be read."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"row {row}: {cause}")


@dataclass(frozen=True)
class Chunk:
    columns: Mapping[str, pa.Array]
    rows: Rows
    """Each row's number in the file."""
    separator: str | None = None
    """That of a CSV file, whose cells are all text."""

    def keep(self, wanted: NDArray[np.bool_]) -> "Chunk":
        bits = pa.py_buffer(np.packbits(wanted, bitorder="little"))
        mask = pa.Array.from_buffers(pa.bool_(), len(wanted), [None, bits])
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[wanted])

    def where(self, schema: Schema) -> "Chunk":
        chunk = self
        for name, wanted in roles.conditions(schema).items():
            values, index = distinct(chunk.columns[name])
            values = chunk._respell(name, True, values).to_pylist()
            chunk = chunk.keep(np.array([category_text(v) in wanted for v in values], bool)[index])
        return chunk

    def batch(self, readers: Mapping[str, ColumnReader]) -> Batch:
        texts: Texts = {}
        cells = np.empty((len(readers), len(self.rows)))
        for row, (name, reader) in zip(cells, readers.items(), strict=True):
            spelled = partial(self._respell, name, reader.categorical)
            row[:] = reader.cells(self.columns[name], texts, spelled)
        return Batch(tuple(readers), cells, texts)

    def labels(self, name: str, *, required: bool) -> tuple[list[Any], NDArray[np.int32]]:
        """A label that is not required, and missing, is NO_LABEL."""
        values, index = distinct(self.columns[name])
        classes = self._labels(values)
        for position, label in enumerate(classes):
            if fault := label_fault(label, name):
                if required:
                    raise RowError(self.rows[np.argmax(index == position)], fault)
                classes[position] = NO_LABEL
        return classes, index

    def lines(self, schema: Schema) -> list[bytes]:
        """Each row as a JSON object that decodes to the same cells and label."""
        members = []
        for name, column in self.columns.items():
            values, index = distinct(column)
            if name == schema.label:
                given = self._labels(values)
            elif self.separator:
                values = self._respell(name, roles.is_categorical(name, schema), values)
                given = list(map(json_value, values.to_pylist()))
            else:
                given = values.to_pylist()
            key = msgspec.json.encode(name) + b":"
            encoded = np.array([key + msgspec.json.encode(value) for value in given], object)
            members.append(encoded[index].tolist())
        return [b"{%b}" % row for row in map(b",".join, zip(*members, strict=True))]

    def _labels(self, values: pa.Array) -> list[Any]:
        if self.separator is None:
            return list(values.to_pylist())
        return [text and label_from_text(text.strip()) for text in unpadded(values).to_pylist()]

    def _respell(self, name: str, categorical: bool, values: pa.Array) -> pa.Array:
        if self.separator is None:
            return values
        try:
            return respell(values, self.separator, categorical=categorical)
        except Ambiguous as error:
            row = self.columns[name].to_pylist().index(values[error.index].as_py())
            raise RowError(self.rows[row], f"column {name!r}: {error}") from None
