"""JSON records to a batch. Bad data never raises: it comes back as rejects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress, repeat
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.cells import Cells, clear_infinities
from paretostream.records.flatten import SCALAR_TYPES, flatten
from paretostream.records.labels import index_labels, label_fault
from paretostream.records.limits import MAX_FIELDS, MAX_NAME_CHARS, MAX_SPARSE_CELLS
from paretostream.records.messages import Parsed, Record, Reject, parse
from paretostream.records.schema import Schema
from paretostream.records.values import Texts, category_text, pack_cells

__all__ = ["Decoded", "Parsed", "Reject", "decode", "from_parsed", "from_records", "parse"]

Names = tuple[str, ...]


class Decoded(msgspec.Struct):
    batch: Batch
    origins: NDArray[np.intp]
    """The index of each row's message."""
    rejects: list[Reject]
    filtered: int
    """Rows that `--where` left out."""
    ids: list[Any] | None
    """Each row's id, or None if no record has the id field."""
    records: list[Record]
    """Each row as a JSON object, perhaps flattened."""


class _Plan(msgspec.Struct, frozen=True):
    """What to do with records that have a given set of keys."""

    features: Names
    categorical: frozenset[str]
    others: Names
    """Keys that are no features, yet matter if they turn out to hold an object."""


def decode(
    messages: Sequence[bytes], schema: Schema, *, labelled: bool, only: Names | None = None
) -> Decoded:
    """The messages' rows, with fields sorted by name. `only` saves typing any other field."""
    return from_parsed(parse(messages), schema, labelled=labelled, only=only)


def from_records(
    records: Sequence[Mapping[Any, Any]],
    schema: Schema,
    *,
    labelled: bool,
    only: Names | None = None,
) -> Decoded:
    """As `decode`, for Python objects. Each record counts as a message of its own."""
    parsed = Parsed(list(records), list(range(len(records))), [1] * len(records), [])  # type: ignore[arg-type]
    decoded = _from_flat(_flattened(parsed), schema, labelled, only)
    clear_infinities(decoded.batch.cells)
    return decoded


def from_parsed(
    parsed: Parsed, schema: Schema, *, labelled: bool, only: Names | None = None
) -> Decoded:
    """As `decode`, for what `parse` returned."""
    # Flattening costs more than parsing, and most records need none. Typing finds those that do.
    if not schema.where:
        try:
            return _from_flat(parsed, schema, labelled, only, trusted=False)
        except TypeError:
            pass
    return _from_flat(_flattened(parsed), schema, labelled, only)


def _from_flat(
    parsed: Parsed, schema: Schema, labelled: bool, only: Names | None, trusted: bool = True
) -> Decoded:
    """Raises TypeError if records that are not `trusted` to be flat need flattening."""
    filtered = 0
    if schema.where:
        kept = _select(parsed, _meet_conditions(parsed.records, schema))
        parsed, filtered = kept, len(parsed.records) - len(kept.records)
    records = parsed.records
    keys = tuple(records[0]) if len(records) == 1 else tuple(set().union(*records))
    plan = _plan(keys, schema, only) if _within_limits(keys) else None
    if not trusted and (plan is None or (plan.others and _any_nested(records, plan.others))):
        raise TypeError
    classes: list[Any] = []
    labels = None
    if labelled:
        classes, labels = index_labels(_column(records, schema.label))
        faults = [label_fault(label, schema.label) for label in classes]
        if any(faults):
            if not trusted:
                raise TypeError
            good = _without(parsed, [faults[index] for index in labels.tolist()])
            decoded = _from_flat(good, schema, labelled, only)
            decoded.filtered = filtered
            return decoded
    if plan is None or len(plan.features) * len(records) > MAX_SPARSE_CELLS:
        plan = _plan(_commonest(records, schema, only), schema, only)
    texts: Texts = {}
    batch = Batch(plan.features, _cells(records, plan, texts), texts, classes, labels)
    ids = _column(records, schema.id_field) if schema.id_field in keys else None
    return Decoded(batch, np.array(parsed.origins, np.intp), parsed.rejects, filtered, ids, records)


def _within_limits(keys: Names) -> bool:
    return len(keys) <= MAX_FIELDS and max(map(len, keys), default=0) <= MAX_NAME_CHARS


@lru_cache(maxsize=64)
def _plan(keys: Names, schema: Schema, only: Names | None) -> _Plan:
    features = {name for name in keys if roles.is_feature(name, schema)}
    others = set(keys) - features
    if only is not None:
        features &= set(only)
        wanted = chain.from_iterable(
            map(roles.with_parents, (*only, schema.label, schema.id_field))
        )
        others = set(keys).intersection(wanted) - features
    categorical = frozenset(name for name in features if roles.is_categorical(name, schema))
    return _Plan(tuple(sorted(features)), categorical, tuple(others))


def _cells(records: list[Record], plan: _Plan, texts: Texts) -> Cells:
    packed = bytearray()
    if len(records) == 1 and not plan.categorical:
        packed += pack_cells(list(map(records[0].get, plan.features)), texts)
    else:
        for name in plan.features:
            packed += pack_cells(
                _column(records, name), texts, categorical=name in plan.categorical
            )
    return np.ndarray((len(plan.features), len(records)), np.float64, packed)


def _column(records: list[Record], name: str) -> list[Any]:
    return list(map(dict.get, records, repeat(name)))


def _any_nested(records: list[Record], names: Names) -> bool:
    return not all(SCALAR_TYPES.issuperset(map(type, _column(records, name))) for name in names)


def _commonest(records: list[Record], schema: Schema, only: Names | None) -> Names:
    """The names that fit in a batch, when records use names as if they were values."""
    counts = Counter(chain.from_iterable(records))
    if only is not None:
        return tuple(name for name in only if name in counts)
    room = min(MAX_FIELDS, max(MAX_SPARSE_CELLS, 8 * counts.total()) // len(records))
    features = (name for name in counts if roles.is_feature(name, schema))
    return tuple(sorted(features, key=lambda name: (-counts[name], name))[:room])


def _meet_conditions(records: list[Record], schema: Schema) -> list[bool]:
    wanted = roles.conditions(schema).items()
    return [
        all(category_text(record.get(name)) in values for name, values in wanted)
        for record in records
    ]


def _flattened(parsed: Parsed) -> Parsed:
    records, faults = [], []
    for record in parsed.records:
        fault = None
        try:
            record = flatten(record)
        except ValueError as error:
            fault = str(error)
        records.append(record)
        faults.append(fault)
    flat = msgspec.structs.replace(parsed, records=records)
    return _without(flat, faults) if any(faults) else flat


def _without(parsed: Parsed, faults: list[str | None]) -> Parsed:
    """The records that have no fault. The others join the rejects."""
    kept = _select(parsed, [fault is None for fault in faults])
    rejects = [
        Reject(parsed.origins[row], parsed.lines[row], fault, _raw(parsed.records[row]))
        for row, fault in enumerate(faults)
        if fault
    ]
    kept.rejects = sorted(parsed.rejects + rejects, key=lambda r: (r.message, r.line))
    return kept


def _select(parsed: Parsed, keep: list[bool]) -> Parsed:
    return Parsed(
        list(compress(parsed.records, keep)),
        list(compress(parsed.origins, keep)),
        list(compress(parsed.lines, keep)),
        parsed.rejects,
    )


def _raw(record: Record) -> bytes:
    try:
        return msgspec.json.encode(record, enc_hook=str)
    except (TypeError, ValueError, RecursionError):
        return b""
