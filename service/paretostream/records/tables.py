"""Tables in memory to a batch: NumPy arrays, pandas and polars frames, and Arrow tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paretostream.errors import UserError
from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING, Cells, clear_infinities
from paretostream.records.flatten import scalar
from paretostream.records.schema import Schema
from paretostream.records.values import Texts, pack_cells


def from_table(
    table: Any,
    schema: Schema,
    names: Sequence[str] | None = None,
    only: Sequence[str] | None = None,
) -> Batch:
    """`names` replace the table's own, which for an array are x0, x1 and so on."""
    given, columns = _columns(table)
    names = given if names is None else names
    if len(set(names)) != len(columns):
        raise UserError(f"the table's {len(columns)} columns need as many distinct names")
    chosen = {
        name: column
        for name, column in zip(names, columns, strict=True)
        if (only is None or name in only) and roles.is_feature(name, schema)
    }
    texts: Texts = {}
    cells = np.empty((len(chosen), len(table)))
    for row, (name, column) in zip(cells, chosen.items(), strict=True):
        categorical = roles.is_categorical(name, schema)
        if isinstance(column, np.ndarray):
            _fill(row, column, texts, categorical)
        elif hasattr(column, "iloc"):
            _fill_from_series(row, column, texts, categorical)
        else:
            from paretostream.records.columns import ColumnReader

            row[:] = ColumnReader(categorical=categorical).cells(column, texts)
    return Batch(tuple(chosen), cells, texts)


def _columns(table: Any) -> tuple[list[str], list[Any]]:
    # Not through Arrow for pandas: it refuses a column that holds both numbers and text.
    if hasattr(table, "iloc"):
        return list(map(str, table.columns)), [column for _, column in table.items()]
    if hasattr(table, "__arrow_c_stream__"):
        import pyarrow as pa

        from paretostream.records.columns import flat_columns

        columns = flat_columns(pa.table(table))
        return list(columns), list(columns.values())
    array = table if isinstance(table, np.ndarray) else np.array(table, object)
    if array.ndim != 2:
        raise UserError(f"a table has 2 dimensions, not {array.ndim}")
    return [f"x{index}" for index in range(array.shape[1])], list(array.T)


def _fill_from_series(row: Cells, series: Any, texts: Texts, categorical: bool) -> None:
    if series.dtype.kind in "biuf" and not categorical:
        _fill(row, series.to_numpy(np.float64, na_value=MISSING), texts, categorical)
        return
    try:
        codes, values = series.factorize(use_na_sentinel=False)
    except (TypeError, NotImplementedError):  # Lists and dictionaries.
        codes, values = np.arange(len(series)), series
    cells = np.empty(len(values))
    _fill(cells, np.asarray(values.astype(object)), texts, categorical)
    row[:] = cells[codes]


def _fill(row: Cells, column: NDArray[Any], texts: Texts, categorical: bool) -> None:
    if column.dtype.kind in "biuf" and not categorical:
        row[:] = column
        if column.dtype.kind == "f" and not np.isfinite(row).all():
            row[~np.isfinite(row)] = MISSING
    else:
        values = list(map(scalar, column.tolist()))
        row[:] = np.frombuffer(pack_cells(values, texts, categorical=categorical))
        clear_infinities(row)
