"""Messages to JSON objects. A message is one record, an array of them, or JSON lines."""

import codecs
import json
import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.records import limits

Record = dict[str, Any]

_RECORD = msgspec.json.Decoder(dict)
_NOT_JSON = (ValueError, RecursionError, msgspec.DecodeError)
_REGISTRY_HEADER_BYTES = 5
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_NOT_AN_OBJECT = "a record must be a JSON object"


class Reject(msgspec.Struct, frozen=True):
    """A record, or a whole message, that could not be used."""

    message: int
    line: int
    """Its line in the message or place in the array, from 1."""
    reason: str
    raw: bytes


class Parsed(msgspec.Struct):
    """Records in order, with the message and line that each came from."""

    records: list[Record]
    origins: list[int]
    lines: list[int]
    rejects: list[Reject]

    def add(self, message: int, records: list[Record], first_line: int = 1) -> None:
        self.records += records
        self.origins += repeat(message, len(records))
        self.lines += range(first_line, first_line + len(records))


def parse(messages: Sequence[bytes]) -> Parsed:
    """Never raises on bad data, and a bad line costs no other."""
    count = len(messages)
    if records := _one_each(messages):
        return Parsed(records, list(range(count)), [1] * count, [])
    parsed = Parsed([], [], [], [])
    for index, message in enumerate(messages):
        if count > 1 and (records := _one_each([message])):
            parsed.add(index, records)
            continue
        try:
            _parse_many(_unwrap(message), index, parsed)
        except ValueError as error:
            parsed.rejects.append(Reject(index, 1, str(error), message))
    return parsed


def _one_each(texts: Sequence[bytes]) -> list[Record] | None:
    """The usual case, in which each text is one good record."""
    try:
        if max(map(len, texts)) <= limits.MAX_RECORD_BYTES:
            return list(map(_RECORD.decode, texts))
    except _NOT_JSON:
        pass
    return None


def _one_a_line(text: bytes) -> list[Record] | None:
    """The usual case of JSON lines, in which each line is one good record."""
    if not text.startswith(b"{"):
        return None
    ends = line_ends(memoryview(text)[:-1])
    if len(ends) >= limits.MAX_MESSAGE_RECORDS or (
        len(text) > limits.MAX_RECORD_BYTES
        and np.diff(ends, prepend=0, append=len(text)).max() > limits.MAX_RECORD_BYTES
    ):
        return None
    try:
        records: list[Record] = _RECORD.decode_lines(text)
    except _NOT_JSON:
        return None
    return records if len(records) == len(ends) + 1 else None


def line_ends(text: bytes | memoryview) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))


def _lines(text: bytes) -> list[bytes]:
    return text.rstrip().split(b"\n", limits.MAX_MESSAGE_RECORDS)


def load(message: bytes) -> object:
    """One JSON document of any shape, under a message's limits. Raises ValueError."""
    return _load(_unwrap(message))


def _unwrap(message: bytes) -> bytes:
    """The JSON text of a message that is within the limits."""
    if len(message) > limits.MAX_MESSAGE_BYTES:
        raise ValueError(f"the message is larger than {limits.MAX_MESSAGE_BYTES >> 20} MiB")
    if len(message) > 2 * limits.MAX_MESSAGE_CONTAINERS and (
        _count_containers(message) > limits.MAX_MESSAGE_CONTAINERS
    ):
        raise ValueError(f"more than {limits.MAX_MESSAGE_CONTAINERS:,} objects and arrays")
    if message.startswith(b"Obj\x01"):
        raise ValueError("the message is an Avro container, and only JSON is read")
    if message.startswith(b"\0") and len(message) > _REGISTRY_HEADER_BYTES:
        schema_id = int.from_bytes(message[1:_REGISTRY_HEADER_BYTES])
        message = message[_REGISTRY_HEADER_BYTES:]
        if not message.lstrip().startswith((b"{", b"[")) or _CONTROL_BYTE.search(message):
            raise ValueError(
                f"the message is Avro or Protobuf (Schema Registry id {schema_id}), "
                "and only JSON is read"
            )
    return message.removeprefix(codecs.BOM_UTF8)


def _count_containers(text: bytes) -> int:
    # `[` and `{` differ in one bit. NumPy counts several times faster than bytes.count.
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) | 0x20 == ord("{")))


def _parse_many(text: bytes, message: int, parsed: Parsed) -> None:
    """Raises ValueError if the message is bad as a whole."""
    if records := _one_a_line(text):
        return parsed.add(message, records)
    try:
        document = _load(text)
    except ValueError as error:
        lines = _lines(text)
        first = lines[0].strip()
        if not first.startswith(b"{") and _CONTROL_BYTE.search(text) and b'{"' not in text:
            reason = "the message is binary, perhaps Avro or Protobuf, and only JSON is read"
            raise ValueError(reason) from error
        # The lines of a broken array are not records, even where one looks like it.
        if len(lines) == 1 or first == b"[" or (first.startswith(b"[{") and first.endswith(b",")):
            raise
        return _parse_lines(lines, message, parsed)
    items = document if isinstance(document, list) else [_as_record(document, len(text))]
    _check_count(items)
    if set(map(type, items)) <= {dict}:
        return parsed.add(message, items)
    return _parse_lines(list(map(msgspec.json.encode, items)), message, parsed)


def _parse_lines(lines: list[bytes], message: int, parsed: Parsed) -> None:
    _check_count(lines)
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                parsed.add(message, [_as_record(_load(line), len(line))], number)
            except ValueError as error:
                parsed.rejects.append(Reject(message, number, str(error), line))


def _check_count(items: Sequence[object]) -> None:
    if len(items) > limits.MAX_MESSAGE_RECORDS:
        raise ValueError(f"the message has more than {limits.MAX_MESSAGE_RECORDS:,} records")


def _as_record(value: object, size: int) -> Record:
    if not isinstance(value, dict):
        raise ValueError(_NOT_AN_OBJECT)
    if size > limits.MAX_RECORD_BYTES:
        raise ValueError(f"the record is larger than {limits.MAX_RECORD_BYTES >> 20} MiB")
    return value


def _load(text: bytes) -> object:
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            # Python's own json module writes NaN and Infinity. Encoding turns them into null.
            return msgspec.json.decode(msgspec.json.encode(json.loads(text.decode())))
    except RecursionError:
        raise ValueError(f"nested more than {limits.MAX_DEPTH} deep") from None
    except UnicodeError:
        raise ValueError("not UTF-8 text") from None
    except _NOT_JSON as error:
        raise ValueError(f"not valid JSON: {error}") from None
