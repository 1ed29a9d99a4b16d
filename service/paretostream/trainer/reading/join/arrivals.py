"""Messages of the event and label topics, as what the spool stores."""

import time
from collections.abc import Iterator

import msgspec
from xxhash import xxh3_64_intdigest

from paretostream.log.base import Message
from paretostream.records.batch import class_key
from paretostream.records.labels import NO_LABEL
from paretostream.records.limits import MAX_RECORD_BYTES
from paretostream.records.schema import Schema
from paretostream.trainer.reading.chunk import Chunk
from paretostream.trainer.reading.join.spool import Arrival

# One timestamp in microseconds, or of a clock gone wild, would end the wait of every event.
_MAX_AHEAD_MS = 366 * 24 * 3600 * 1000


def decode_events(messages: list[Message], schema: Schema) -> Chunk:
    """An event needs an id, or else a label of its own."""
    chunk = Chunk.decode(messages, schema, labelled="if present")
    labels = _labels(chunk)
    lacking = [row for row in _rows_without_id(chunk) if labels[row] is None]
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


def arrivals(chunk: Chunk, clock: int, *, keep_records: bool) -> Iterator[Arrival]:
    """A time that is absent or absurd is taken to be the one before it."""
    latest = time.time_ns() // 1_000_000 + _MAX_AHEAD_MS
    rows = len(chunk.batch)
    ids = chunk.ids or [None] * rows
    records = map(msgspec.json.encode, chunk.records()) if keep_records else [b""] * rows
    for origin, value, label, record in zip(
        chunk.origins().tolist(), ids, _labels(chunk), records, strict=True
    ):
        message = chunk.messages[origin]
        at = message.timestamp_ms if 0 <= message.timestamp_ms <= latest else clock
        clock = max(clock, at)
        hashed = _hashed(value) if _is_id(value) else None
        yield Arrival(message.partition, at, hashed, label, message.offset, record)


def _labels(chunk: Chunk) -> list[bytes | None]:
    """Each row's, as JSON."""
    assert chunk.batch.labels is not None
    classes = [None if c == NO_LABEL else msgspec.json.encode(c) for c in chunk.batch.classes]
    return [classes[index] for index in chunk.batch.labels.tolist()]


def _is_id(value: object) -> bool:
    return type(value) in (str, int, float) and value != ""


def _hashed(value: str | int | float) -> int:
    """`7` and `"7"` are one id, as they are one label. SQLite's integers are signed."""
    return xxh3_64_intdigest(class_key(value).encode()) - 2**63


def _rows_without_id(chunk: Chunk) -> list[int]:
    ids = chunk.ids or [None] * len(chunk.batch)
    return [row for row, value in enumerate(ids) if not _is_id(value)]
