"""Nested records to flat ones: objects become dotted names, and an array counts as its length."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from paretostream.records.limits import MAX_DEPTH, MAX_FIELDS, MAX_NAME_CHARS
from paretostream.records.messages import Record

SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


class Length(int):
    """An array's length. It is a number like any other, but never a label or an id."""


def flatten(record: Mapping[Any, Any]) -> Record:
    """Raises ValueError if the record is past a limit."""
    flat: Record = {}
    _add_fields(record, "", flat, MAX_DEPTH)
    if len(flat) > MAX_FIELDS:
        raise ValueError(f"the record has more than {MAX_FIELDS:,} fields")
    if max(map(len, flat), default=0) > MAX_NAME_CHARS:
        raise ValueError(f"a field's name is longer than {MAX_NAME_CHARS} characters")
    return flat


def _add_fields(record: Mapping[Any, Any], prefix: str, flat: Record, depth: int) -> None:
    if not depth:
        raise ValueError(f"nested more than {MAX_DEPTH} deep")
    for key, value in record.items():
        name = f"{prefix}{key}"
        if type(value) not in SCALAR_TYPES:
            if isinstance(value, dict | Mapping):
                # Clipped, since a long name would be copied for every field below it.
                _add_fields(value, f"{name[:MAX_NAME_CHARS]}.", flat, depth - 1)
                continue
            value = scalar(value)
        if name in flat:
            raise ValueError(f"the field {name[:MAX_NAME_CHARS]!r} is given twice, once nested")
        flat[name] = value


def scalar(value: object) -> object:
    """Any Python object as a value that the typing rule takes."""
    if type(value) in SCALAR_TYPES:
        return value
    if isinstance(value, (np.number, np.bool_)):
        return value.item()
    if isinstance(value, list | tuple | set) or np.ndim(value):  # type: ignore[arg-type]
        return Length(len(value))  # type: ignore[arg-type]
    text = str(value)
    return None if text in ("<NA>", "NaT") else text
