"""Whatever holds the rows to be classified, as the batch that a model reads."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from paretostream.errors import UserError
from paretostream.model.answers import some_names, unknown_reason, unknown_rows
from paretostream.model.evaluation import source_fields
from paretostream.model.model import Model
from paretostream.records.batch import Batch
from paretostream.records.decode import from_records
from paretostream.records.flatten import scalar
from paretostream.records.labels import index_labels
from paretostream.records.tables import from_table
from paretostream.records.taps import Taps

_POSITION = re.compile(r"x(0|[1-9][0-9]*)")


def column_names(table: Any) -> Sequence[str] | None:
    """None if the columns have only positions, as in an array or a frame made from one."""
    names = getattr(table, "column_names", getattr(table, "columns", None))
    return list(names) if names is not None and any(isinstance(n, str) for n in names) else None


def numbered(columns: int) -> list[str]:
    return [f"x{index}" for index in range(columns)]


def batch_for(model: Model, rows: Any, names: Sequence[str] | None) -> Batch:
    """`names` are for columns that have none. Rows are their own history if the model has taps."""
    only = (*model.fields, *source_fields(model))
    if isinstance(rows, Mapping):
        raise UserError("give a list of records, an array or a data frame, not one mapping")
    if isinstance(rows, Sequence) and (not rows or isinstance(rows[0], Mapping)):
        batch = _of_records(model, rows, only)
    else:
        batch = _of_table(model, rows, names, only)
    return batch if set(model.fields) <= set(batch.fields) else Taps(model.schema).push(batch)


def _of_records(model: Model, records: Sequence[Any], only: tuple[str, ...]) -> Batch:
    for row in unknown_rows(model, records):
        raise UserError(f"record {row}: {unknown_reason(model)}")
    schema = structs.replace(model.schema, where=())
    decoded = from_records(records, schema, labelled=schema.tap_labels and "if present", only=only)
    for reject in decoded.rejects:
        raise UserError(f"record {reject.message}: {reject.reason}")
    return decoded.batch


def _of_table(model: Model, table: Any, names: Sequence[str] | None, only: Sequence[str]) -> Batch:
    own = column_names(table)
    if own is None and names is None:
        if not all(map(_POSITION.fullmatch, model.known_fields)):
            raise UserError(
                f"the model reads fields by name ({some_names(model.fields)}): "
                "give a data frame or a list of records"
            )
        names = numbered(table.shape[1]) if hasattr(table, "columns") else None
    batch = from_table(table, model.schema, None if own else names, only)
    _require(source_fields(model), batch.fields)
    if model.schema.tap_labels and own and model.schema.label in own:
        classes, labels = index_labels(list(map(scalar, table[model.schema.label])))
        return replace(batch, classes=classes, labels=labels)
    return batch


def _require(needed: Sequence[str], given: Collection[str]) -> None:
    if absent := [name for name in needed if name not in given]:
        raise UserError(f"the table lacks columns that the model reads: {some_names(absent)}")
