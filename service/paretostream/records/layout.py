"""Which keys of some JSON records become the fields of a batch, and their cells."""

from collections import Counter
from functools import lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec import Struct

from paretostream.records import roles
from paretostream.records.cells import Cells
from paretostream.records.flatten import SCALAR_TYPES
from paretostream.records.limits import MAX_FIELDS, MAX_NAME_CHARS, MAX_SPARSE_CELLS
from paretostream.records.messages import Record
from paretostream.records.schema import Schema
from paretostream.records.values import NotFlat, Texts, pack_cells

Names = tuple[str, ...]

_SLICE_VALUES = 1 << 13
"""Records are walked once for each field, so they are taken in slices that stay in the cache."""


class Layout(Struct, frozen=True):
    fields: Names
    categorical: frozenset[str]
    others: Names
    """Keys that are no fields, yet matter if they turn out to hold an object."""


def lay_out(records: list[Record], schema: Schema, only: Names | None, *, flat: bool) -> Layout:
    """Raises NotFlat if records that are not known to be `flat` may be nested or past a limit."""
    keys = _keys(records, schema, only)
    layout = _layout(keys, schema, only) if len(keys) <= MAX_FIELDS else None
    if not flat and (layout is None or (layout.others and _any_nested(records, layout.others))):
        raise NotFlat
    if layout is None or len(layout.fields) * len(records) > MAX_SPARSE_CELLS:
        layout = _layout(_commonest(records, schema, only), schema, only)
    assert layout
    return layout


def cells_of(records: list[Record], layout: Layout, texts: Texts) -> Cells:
    """Raises NotFlat at a field that holds an object or an array."""
    shape = len(layout.fields), len(records)
    if len(records) == 1 and not layout.categorical:
        row = pack_cells(list(map(records[0].get, layout.fields)), texts)
        return np.ndarray(shape, np.float64, bytearray(row))
    columns: list[tuple[str, bool, dict[Any, float], list[bytes]]] = [
        (name, name in layout.categorical, {}, []) for name in layout.fields
    ]
    step = max(64, _SLICE_VALUES // len(records[0] or " ")) if records else 1
    for start in range(0, len(records), step):
        some = records[start : start + step]
        for name, categorical, typed, pieces in columns:
            pieces.append(
                pack_cells(column(some, name), texts, categorical=categorical, typed=typed)
            )
    packed = bytearray().join(chain.from_iterable(pieces for *_, pieces in columns))
    return np.ndarray(shape, np.float64, packed)


def column(records: list[Record], name: str) -> list[Any]:
    try:
        return list(map(itemgetter(name), records))
    except KeyError:
        return list(map(dict.get, records, repeat(name)))


def _keys(records: list[Record], schema: Schema, only: Names | None) -> Names:
    """Every record's keys, unless the first has all that can matter."""
    if len(records) == 1 or (
        records
        and only is not None
        and records[0].keys() >= set(only)
        and "." not in "".join((*only, schema.label, schema.id_field))
    ):
        return tuple(records[0])
    return tuple(sorted(set().union(*records)))


@lru_cache(maxsize=32)
def _layout(keys: Names, schema: Schema, only: Names | None) -> Layout | None:
    if max(map(len, keys), default=0) > MAX_NAME_CHARS:
        return None
    fields = {name for name in keys if roles.is_feature(name, schema)}
    others = set(keys) - fields
    if only is not None:
        fields &= set(only)
        parents = (roles.with_parents(name)[1:] for name in (*only, schema.label, schema.id_field))
        others = set(keys).intersection(chain.from_iterable(parents)) - fields
    categorical = frozenset(name for name in fields if roles.is_categorical(name, schema))
    return Layout(tuple(sorted(fields)), categorical, tuple(others))


def _any_nested(records: list[Record], names: Names) -> bool:
    return not all(SCALAR_TYPES.issuperset(map(type, column(records, name))) for name in names)


def _commonest(records: list[Record], schema: Schema, only: Names | None) -> Names:
    """The names that fit in a batch, when records use names as if they were values."""
    counts = Counter(chain.from_iterable(records))
    if only is not None:
        return tuple(name for name in only if name in counts)
    room = min(MAX_FIELDS, max(MAX_SPARSE_CELLS, 8 * counts.total()) // len(records))
    features = (name for name in counts if roles.is_feature(name, schema))
    return tuple(sorted(features, key=lambda name: (-counts[name], name))[:room])
