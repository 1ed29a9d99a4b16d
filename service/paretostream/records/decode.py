"""JSON records to a batch. Bad data never raises: it comes back as rejects."""

from collections.abc import Mapping, Sequence
from itertools import compress, repeat
from operator import contains
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.cells import clear_infinities
from paretostream.records.flatten import flatten
from paretostream.records.labels import NO_LABEL, Labelled, index_labels, label_fault
from paretostream.records.layout import Names, cells_of, column, lay_out
from paretostream.records.messages import Parsed, Record, Reject, parse
from paretostream.records.schema import Schema
from paretostream.records.values import NotFlat, Texts, category_text

__all__ = ["Decoded", "Parsed", "Reject", "decode", "from_parsed", "from_records", "parse"]


class Decoded(msgspec.Struct):
    batch: Batch
    origins: NDArray[np.intp]
    """The index of each row's message."""
    rejects: list[Reject]
    filtered: int
    """Rows that `--where` left out."""
    ids: list[Any] | None
    """Each row's id, or None if no record has the id field."""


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
    # Flattening costs more than parsing, and most records need none. Typing finds those that do.
    if not schema.where:
        try:
            return _decoded(parsed, schema, labelled, only, flat=False)
        except NotFlat:
            pass
    return _sifted(parsed, schema, labelled, only)


def _sifted(parsed: Parsed, schema: Schema, labelled: Labelled, only: Names | None) -> Decoded:
    """Flatten the records, and leave out those that are bad or not wanted."""
    parsed = _flattened(parsed)
    kept = _select(parsed, _meet_conditions(parsed.records, schema)) if schema.where else parsed
    filtered = len(parsed.records) - len(kept.records)
    if labelled is True:
        classes, labels = index_labels(column(kept.records, schema.label))
        faults = [label_fault(label, schema.label) for label in classes]
        if any(faults):
            kept = _without(kept, [faults[index] for index in labels.tolist()])
    decoded = _decoded(kept, schema, labelled, only, flat=True)
    decoded.filtered = filtered
    return decoded


def _decoded(
    parsed: Parsed, schema: Schema, labelled: Labelled, only: Names | None, *, flat: bool
) -> Decoded:
    records = parsed.records
    layout = lay_out(records, schema, only, flat=flat)
    classes, labels = _labels(records, schema.label, labelled) if labelled else ((), None)
    texts: Texts = {}
    batch = Batch(layout.fields, cells_of(records, layout, texts), texts, classes, labels)
    ids = None
    if any(map(contains, records, repeat(schema.id_field))):
        ids = column(records, schema.id_field)
    return Decoded(batch, np.array(parsed.origins, np.intp), parsed.rejects, 0, ids)


def _labels(
    records: list[Record], field: str, labelled: Labelled
) -> tuple[list[Any], NDArray[np.int32]]:
    classes, labels = index_labels(column(records, field))
    good = [NO_LABEL if label_fault(label, field) else label for label in classes]
    if labelled is True and NO_LABEL in good:
        raise NotFlat
    return good, labels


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
