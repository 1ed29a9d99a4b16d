"""JSON records to cells, a column at a time, so that no Python code runs for each record.

The result is that of flattening each record first. Where some record might be at fault, NotFlat
is raised instead, and `flatten` then says which one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import itemgetter
from types import NoneType
from typing import Any

import numpy as np

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.layout import Layout, Names, lay_out, row_of
from paretostream.records.limits import MAX_DEPTH, MAX_FIELDS, MAX_SPARSE_CELLS
from paretostream.records.messages import Record
from paretostream.records.schema import Schema
from paretostream.records.values import NotFlat, Texts, pack_cells

_SLICE_VALUES = 1 << 13
"""Records are taken in slices, whose values stay in the cache from one pass to the next."""
_NESTED = frozenset({dict, list})


def gather(records: list[Record], schema: Schema, only: Names | None, *, flat: bool) -> Batch:
    """The features, sorted by name. `flat` records have been through `flatten`."""
    texts: Texts = {}
    if len(records) == 1:
        [record] = records
        layout = lay_out(tuple(record), schema, only)
        if layout.others and not _NESTED.isdisjoint(map(type, map(record.get, layout.others))):
            raise NotFlat
        return Batch(layout.fields, row_of(record, layout, texts), texts)
    keys = _keys(records, only)
    room = min(MAX_FIELDS, MAX_SPARSE_CELLS // (len(records) or 1))
    if flat and len(keys) > room:
        keys = _commonest(records, schema, only)
        room = len(keys)
    columns = _Columns(schema, only, texts, room)
    columns.add_objects(records, keys, "", MAX_DEPTH)
    fields = tuple(sorted(columns.packed))
    packed = bytearray().join(chain.from_iterable(map(columns.packed.__getitem__, fields)))
    return Batch(fields, np.ndarray((len(fields), len(records)), np.float64, packed), texts)


def values_at(records: list[Record], name: str) -> list[Any]:
    """One field as it was given, whether its name is a key or leads through objects."""
    values = _column(records, name)
    if "." in name:
        for parent in roles.with_parents(name)[1:]:
            inner = _column(records, parent)
            if dict in map(type, inner):
                if values.count(None) < len(values):
                    raise NotFlat
                values = values_at(_objects(inner), name[len(parent) + 1 :])
    if not _NESTED.isdisjoint(map(type, values)):
        raise NotFlat
    return values


class _Columns:
    """The cells of each field, in pieces. `room` is the number of keys that may still be read."""

    def __init__(self, schema: Schema, only: Names | None, texts: Texts, room: int) -> None:
        self.packed: dict[str, list[bytes]] = {}
        self._schema, self._only, self._texts, self._room = schema, only, texts, room
        self._names: set[str] = set()

    def add_objects(self, objects: list[Record], keys: Names, prefix: str, depth: int) -> None:
        layout = lay_out(keys, self._schema, self._only, prefix)
        names = [prefix + key for key in (*layout.fields, *layout.others)]
        self._room -= len(names)
        if not depth or self._room < 0 or not self._names.isdisjoint(names):
            raise NotFlat
        self._names.update(names)
        for key in (*self._add_scalars(objects, layout, prefix), *layout.others):
            name, values = prefix + key, _column(objects, key)
            types = set(map(type, values))
            if key not in layout.others and types - {dict, NoneType}:
                cells = pack_cells(_leaves(values), self._texts, key in layout.categorical)
                self.packed[name] = [cells]
            if dict in types:
                inner = values if len(types) == 1 else _objects(values)
                self.add_objects(inner, _keys(inner, None), f"{name}.", depth - 1)

    def _add_scalars(self, objects: list[Record], layout: Layout, prefix: str) -> list[str]:
        """Returns the keys that turned out to hold objects or arrays."""
        columns: dict[str, tuple[list[bytes], dict[Any, float]]]
        # A parser gives all objects the same strings as keys, and those are found twice as fast.
        own = {key: key for key in objects[0]} if objects else {}
        columns = {own.get(key, key): ([], {}) for key in layout.fields}
        step = max(64, _SLICE_VALUES // len(objects[0] or " ")) if objects else 1
        for start in range(0, len(objects), step):
            some = objects[start : start + step]
            keys = list(columns)
            for key, values in zip(keys, _transposed(some, keys), strict=True):
                pieces, typed = columns[key]
                try:
                    pieces.append(pack_cells(values, self._texts, key in layout.categorical, typed))
                except NotFlat:
                    del columns[key]
        self.packed.update({prefix + key: pieces for key, (pieces, _) in columns.items()})
        return [key for key in layout.fields if key not in columns]


def _transposed(records: list[Record], keys: list[str]) -> Iterable[Sequence[Any]]:
    """Where every record has every key, one call a record fetches them all."""
    if len(keys) > 1:
        with suppress(KeyError):
            return zip(*map(itemgetter(*keys), records), strict=True)
    return map(_column, repeat(records), keys)


def _column(records: list[Record], key: str) -> list[Any]:
    if records and key in records[0]:
        try:
            return list(map(itemgetter(key), records))
        except KeyError:
            pass
    return list(map(dict.get, records, repeat(key)))


def _objects(values: list[Any]) -> list[Record]:
    nothing: Record = {}
    return [value if type(value) is dict else nothing for value in values]


def _leaves(values: list[Any]) -> list[Any]:
    return [len(v) if type(v) is list else None if type(v) is dict else v for v in values]


def _keys(records: list[Record], only: Names | None) -> Names:
    """Every record's keys, unless the first has all that can matter."""
    if records and only is not None and records[0].keys() >= set(only) and "." not in "".join(only):
        return only
    return tuple(sorted(set().union(*records)))


def _commonest(records: list[Record], schema: Schema, only: Names | None) -> Names:
    """The names that fit in a batch, when records use names as if they were values."""
    counts = Counter(chain.from_iterable(records))
    if only is not None:
        return tuple(name for name in only if name in counts)
    room = min(MAX_FIELDS, max(MAX_SPARSE_CELLS, 8 * counts.total()) // len(records))
    features = (name for name in counts if roles.is_feature(name, schema))
    return tuple(sorted(features, key=lambda name: (-counts[name], name))[:room])
