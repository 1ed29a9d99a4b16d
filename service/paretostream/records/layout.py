"""Which keys of a JSON object become fields of a batch."""

from functools import lru_cache

import numpy as np
from msgspec import Struct

from paretostream.records import roles
from paretostream.records.cells import Cells
from paretostream.records.limits import MAX_FIELDS, MAX_NAME_CHARS
from paretostream.records.messages import Record
from paretostream.records.schema import Schema
from paretostream.records.values import NotFlat, Texts, pack_cells

Names = tuple[str, ...]


class Layout(Struct, frozen=True):
    fields: Names
    """The keys that are features, sorted."""
    categorical: frozenset[str]
    others: Names
    """Keys that are no features, yet matter if they turn out to hold an object."""


def lay_out(keys: Names, schema: Schema, only: Names | None = None, prefix: str = "") -> Layout:
    """For an object whose fields' names start with `prefix`. Raises NotFlat past a limit."""
    if len(keys) > MAX_FIELDS:
        raise NotFlat
    return _layout(keys, schema, only, prefix)


@lru_cache(maxsize=64)
def _layout(keys: Names, schema: Schema, only: Names | None, prefix: str) -> Layout:
    if len(prefix) + max(map(len, keys), default=0) > MAX_NAME_CHARS:
        raise NotFlat
    fields = {key for key in keys if roles.is_feature(prefix + key, schema)}
    others = set(keys)
    if only is not None:
        wanted, parents = set(only), {p for name in only for p in roles.with_parents(name)[1:]}
        fields = {key for key in fields if prefix + key in wanted}
        others = {key for key in others if prefix + key in parents}
    categorical = frozenset(key for key in fields if roles.is_categorical(prefix + key, schema))
    return Layout(tuple(sorted(fields)), categorical, tuple(sorted(others - fields)))


def row_of(record: Record, layout: Layout, texts: Texts) -> Cells:
    """One record's cells. Raises NotFlat at a field that holds an object or an array."""
    values = list(map(record.get, layout.fields))
    if layout.categorical:
        row = b"".join(
            pack_cells([value], texts, categorical=name in layout.categorical)
            for name, value in zip(layout.fields, values, strict=True)
        )
    else:
        row = pack_cells(values, texts)
    return np.ndarray((len(values), 1), np.float64, bytearray(row))
