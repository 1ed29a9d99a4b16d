"""JSON records to a batch. Bad data never raises: it comes back as rejects."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.cells import clear_infinities
from paretostream.records.flatten import flatten
from paretostream.records.gather import gather, values_at
from paretostream.records.labels import NO_LABEL, Labelled, index_labels, label_fault
from paretostream.records.layout import Names
from paretostream.records.messages import Parsed, Record, Reject, parse
from paretostream.records.schema import Schema
from paretostream.records.values import NotFlat, category_text

__all__ = ["Decoded", "Parsed", "Reject", "decode", "from_parsed", "from_records", "parse"]


class Decoded(msgspec.Struct):
    batch: Batch
    origins: NDArray[np.intp]
    """The index of each row's message."""
    rejects: list[Reject]
    filtered: int
    """Rows that `--where` left out."""
    ids: list[Any] | None
    """Each row's id, or None if no record has one."""


def decode(
    messages: Sequence[bytes], schema: Schema, *, labelled: Labelled, only: Names | None = None
) -> Decoded:
    """The messages' rows, with fields sorted by name. `only` saves typing any other field."""
    return from_parsed(parse(messages), schema, labelled=labelled, only=only)


def from_records(
    records: Sequence[Mapping[Any, Any]],
    schema: Schema,
    *,
    labelled: Labelled,
    only: Names | None = None,
) -> Decoded:
    """As `decode`, for Python objects. Each record counts as a message of its own."""
    parsed = Parsed(list(records), list(range(len(records))), [1] * len(records), [])  # type: ignore[arg-type]
    decoded = _sifted(parsed, schema, labelled, only)
    clear_infinities(decoded.batch.cells)
    return decoded


def from_parsed(
    parsed: Parsed, schema: Schema, *, labelled: Labelled, only: Names | None = None
) -> Decoded:
    """As `decode`, for what `parse` returned."""
    try:
        kept = _wanted(parsed, schema)
        return _decoded(kept, len(parsed.records) - len(kept.records), schema, labelled, only)
    except NotFlat:
        return _sifted(parsed, schema, labelled, only)


def _sifted(parsed: Parsed, schema: Schema, labelled: Labelled, only: Names | None) -> Decoded:
    """Flatten the records one by one, and leave out those that are bad."""
    parsed = _flattened(parsed)
    kept = _wanted(parsed, schema)
    filtered = len(parsed.records) - len(kept.records)
    if labelled is True:
        classes, labels = index_labels(values_at(kept.records, schema.label))
        faults = [label_fault(label, schema.label) for label in classes]
        if any(faults):
            kept = _without(kept, [faults[index] for index in labels.tolist()])
    return _decoded(kept, filtered, schema, labelled, only, flat=True)


def _decoded(
    parsed: Parsed,
    filtered: int,
    schema: Schema,
    labelled: Labelled,
    only: Names | None,
    *,
    flat: bool = False,
) -> Decoded:
    records = parsed.records
    batch = gather(records, schema, only, flat=flat)
    if labelled:
        classes, labels = _labels(records, schema.label, labelled)
        batch = Batch(batch.fields, batch.cells, batch.texts, classes, labels)
    ids = values_at(records, schema.id_field) if schema.id_field else []
    origins = np.fromiter(parsed.origins, np.intp, len(records))
    has_ids = ids.count(None) < len(ids)
    return Decoded(batch, origins, parsed.rejects, filtered, ids if has_ids else None)


def _labels(
    records: list[Record], field: str, labelled: Labelled
) -> tuple[list[Any], NDArray[np.int32]]:
    classes, labels = index_labels(values_at(records, field))
    good = [NO_LABEL if label_fault(label, field) else label for label in classes]
    if labelled is True and NO_LABEL in good:
        raise NotFlat
    return good, labels


def _wanted(parsed: Parsed, schema: Schema) -> Parsed:
    """The records that meet `--where`."""
    for name, wanted in roles.conditions(schema).items():
        values = values_at(parsed.records, name)
        meets = {value: category_text(value) in wanted for value in set(values)}
        parsed = _select(parsed, list(map(meets.__getitem__, values)))
    return parsed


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
