"""Arrow columns to cells. The typing rule is applied once to each distinct value."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from paretostream.records.cells import MISSING, Cells
from paretostream.records.values import NUMBER, Texts, pack_cells

Respell = Callable[[pa.Array], pa.Array]
_PROBE_ROWS = 32
_REMEMBERED_VALUES = 256


def flat_columns(table: pa.Table) -> dict[str, pa.Array]:
    """Numbers, booleans and text only: structs become dotted names, and lists their lengths."""
    table = _unnested(table)
    columns = zip(table.column_names, table.columns, strict=True)
    return {name: _plain(column.combine_chunks()) for name, column in columns}


def flat_names(schema: pa.Schema) -> list[str]:
    return list(_unnested(pa.Table.from_batches([], schema)).column_names)


def _unnested(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return table


def _plain(array: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        if pa.types.is_string(array.type.value_type):
            return array
        array = array.cast(pa.dictionary(array.type.index_type, _plain(array.dictionary).type))
        array = array.dictionary_decode()
    if pa.types.is_map(array.type):
        array = array.cast(pa.list_(array.type.field(0)))
    if pa.types.is_nested(array.type):
        return pc.list_value_length(array)
    if pa.types.is_floating(array.type):
        return array.cast(pa.float64())
    if pa.types.is_integer(array.type) or pa.types.is_boolean(array.type):
        return array
    return array.cast(pa.string())


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Of numbers without nulls. Arrow's own method would import pandas, at 50 MB."""
    return np.from_dlpack(array) if len(array) else np.empty(0, np.intp)


def is_null(array: pa.Array) -> NDArray[np.bool_]:
    return _flags(array.is_null())


def _flags(booleans: pa.Array) -> NDArray[np.bool_]:
    return to_numpy(booleans.cast(pa.uint8())).astype(bool)


def distinct(array: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The values in the order first seen, null among them, and each row's index."""
    if pa.types.is_dictionary(array.type):
        used, index = distinct(array.indices)
        return array.dictionary.take(used), index
    encoded = array.dictionary_encode(null_encoding="encode")
    return encoded.dictionary, to_numpy(encoded.indices)


class ColumnReader:
    """Types a column, chunk after chunk. Few chunks bring new categories, so it remembers them."""

    def __init__(self, *, categorical: bool) -> None:
        self.categorical = categorical
        self._typed: dict[Any, float] = {}
        self._texts: Texts = {}

    def cells(self, array: pa.Array, texts: Texts, respell: Respell | None = None) -> Cells:
        """`respell` may rewrite the distinct values of a column that is not plain numbers."""
        is_text = self.categorical or pa.types.is_dictionary(array.type) or self._is_known(array)
        if not is_text and (numbers := _numbers(array)) is not None:
            return numbers
        values, index = distinct(array)
        if len(values) > _REMEMBERED_VALUES:
            return self._type(values, texts, respell).take(index)
        given = values.to_pylist()
        if not self._typed.keys() >= set(given):
            if len(self._typed) > _REMEMBERED_VALUES:
                self._typed, self._texts = {}, {}
            cells = self._type(values, self._texts, respell)
            self._typed.update(zip(given, cells.tolist(), strict=True))
        texts.update(self._texts)
        return np.array([self._typed[value] for value in given], np.float64).take(index)

    def _is_known(self, array: pa.Array) -> bool:
        """Whether it starts with a category seen before, and so cannot be all numbers."""
        first = array[0].as_py() if self._texts and len(array) else None
        return first is not None and math.isnan(self._typed.get(first, 0))

    def _type(self, values: pa.Array, texts: Texts, respell: Respell | None) -> Cells:
        if respell:
            values = respell(values)
        cells, rest = np.empty(len(values)), np.ones(len(values), bool)
        if not self.categorical and len(values) > _PROBE_ROWS:
            # So that one `?` does not send a column of numbers through Python.
            is_number = pc.match_substring_regex(values, f"^{NUMBER.pattern}$")
            is_number = pc.and_kleene(is_number, values.is_valid())
            if (numbers := _numbers(values.filter(is_number))) is not None:
                rest = ~_flags(is_number)
                cells[~rest], values = numbers, values.filter(pc.invert(is_number))
        cells[rest] = np.frombuffer(pack_cells(values.to_pylist(), texts, self.categorical))
        return cells


def _numbers(array: pa.Array) -> Cells | None:
    """The cells, if Arrow reads every value as a number. The rule reads those the same."""
    try:
        # Arrow does not stop at the first value that fails, and each failure is slow.
        array.slice(0, _PROBE_ROWS).cast(pa.float64(), safe=False)
        floats = array.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return None
    cells = np.frombuffer(floats.buffers()[1] or b"", np.float64, len(floats), floats.offset * 8)
    if floats.null_count:
        cells = np.where(is_null(floats), MISSING, cells)
    unusual = ~np.isfinite(cells)
    count = np.count_nonzero(unusual)
    if count == floats.null_count:
        return cells
    return None if pa.types.is_string(array.type) else np.where(unusual, MISSING, cells)
