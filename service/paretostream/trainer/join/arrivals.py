"""Messages of the event and label topics, as what the spool stores."""

import time
from collections.abc import Iterator

import msgspec
from xxhash import xxh3_64_intdigest

from paretostream.log.base import Message
from paretostream.records.batch import class_key
from paretostream.records.flatten import flatten
from paretostream.records.labels import label_fault
from paretostream.records.limits import MAX_RECORD_BYTES
from paretostream.records.messages import Record
from paretostream.records.schema import Schema
from paretostream.trainer.chunk import Chunk
from paretostream.trainer.join.spool import Arrival

# One timestamp in microseconds, or of a clock gone wild, would end the wait of every event.
_MAX_AHEAD_MS = 366 * 24 * 3600 * 1000


def decode_events(messages: list[Message], schema: Schema) -> Chunk:
    """An event needs an id, or else a label of its own."""
    chunk = Chunk.decode(messages, schema, labelled=False)
    if lacking := _rows_without_id(chunk):
        records = chunk.records()
        lacking = [row for row in lacking if _own_label(records[row], schema.label) is None]
    chunk = chunk.without(lacking, f"no id in the field {schema.id_field!r} (--id-field names it)")
    if max((len(message.value or b"") for message in messages), default=0) > MAX_RECORD_BYTES // 4:
        # Each is stored as a message of its own, and numbers may grow when written again.
        sizes = map(len, map(msgspec.json.encode, chunk.records()))
        large = [row for row, size in enumerate(sizes) if size > MAX_RECORD_BYTES]
        chunk = chunk.without(large, f"the record is larger than {MAX_RECORD_BYTES >> 20} MiB")
    return chunk


def decode_labels(messages: list[Message], schema: Schema) -> Chunk:
    chunk = Chunk.decode(messages, schema)
    reason = f"no id in the field {schema.id_field!r} (--label-id-field names it)"
    return chunk.without(_rows_without_id(chunk), reason)


def events_of(chunk: Chunk, schema: Schema, clock: int) -> Iterator[Arrival]:
    encode = msgspec.json.encode
    for (message, at, hashed), record in zip(_stamps(chunk, clock), chunk.records(), strict=True):
        label = _own_label(record, schema.label)
        yield Arrival(message.partition, at, hashed, label, message.offset, encode(record))


def labels_of(chunk: Chunk, clock: int) -> Iterator[Arrival]:
    assert chunk.batch.labels is not None
    classes = list(map(msgspec.json.encode, chunk.batch.classes))
    for (message, at, hashed), label in zip(_stamps(chunk, clock), chunk.batch.labels, strict=True):
        yield Arrival(message.partition, at, hashed, classes[label], message.offset, b"")


def _stamps(chunk: Chunk, clock: int) -> Iterator[tuple[Message, int, int | None]]:
    """Each row's message, time and id. A time that is absent or absurd is the one before it."""
    latest = time.time_ns() // 1_000_000 + _MAX_AHEAD_MS
    ids = chunk.ids or [None] * len(chunk.batch)
    for origin, value in zip(chunk.origins().tolist(), ids, strict=True):
        message = chunk.messages[origin]
        at = message.timestamp_ms if 0 <= message.timestamp_ms <= latest else clock
        clock = max(clock, at)
        yield message, at, _hashed(value) if _is_id(value) else None


def _is_id(value: object) -> bool:
    return type(value) in (str, int, float) and value != ""


def _hashed(value: str | int | float) -> int:
    """`7` and `"7"` are one id, as they are one label. SQLite's integers are signed."""
    return xxh3_64_intdigest(class_key(value).encode()) - 2**63


def _rows_without_id(chunk: Chunk) -> list[int]:
    ids = chunk.ids or [None] * len(chunk.batch)
    return [row for row, value in enumerate(ids) if not _is_id(value)]


def _own_label(record: Record, field: str) -> bytes | None:
    if field not in record and "." in field and field.partition(".")[0] in record:
        record = flatten(record)
    label = record.get(field)
    return None if label is None or label_fault(label, field) else msgspec.json.encode(label)
