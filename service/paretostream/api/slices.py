"""Reads a body's records a few at a time, so that they stay in the cache and memory stays flat."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from starlette.exceptions import HTTPException

from paretostream.records.limits import MAX_MESSAGE_RECORDS
from paretostream.records.messages import Parsed, parse

SLICE_BYTES = 128 * 1024
BETWEEN_ITEMS = re.compile(rb"\}(\s*,\s*)\{")
BETWEEN_LINES = re.compile(rb"\}(\r?\n)\{")


def read_records(body: bytes) -> Parsed:
    """Refuses a body with nothing readable. Bad lines beside good ones are left as rejects."""
    parsed = parse([body])
    if not parsed.records and (parsed.rejects or not body.strip()):
        reason = parsed.rejects[0].reason + _advice(body) if body.strip() else "the body is empty"
        raise HTTPException(HTTPStatus.BAD_REQUEST, reason)
    return parsed


def _advice(body: bytes) -> str:
    if b"}{" in body and b"\n" not in body:
        return ". Give each record a line: curl needs --data-binary to keep a file's line breaks"
    if b"{" not in body:
        return '. Send records such as {"amount": 12.5}: one, an array, or one a line'
    return ""


def read_slices(body: bytes) -> Iterator[Parsed]:
    """The same records as `read_records`, in order.

    A cut inside a record or a text leaves a slice that does not parse. From there, as from any
    fault, the body is read as a whole.
    """
    done = lines = 0
    if len(body) > SLICE_BYTES and body.startswith((b"{", b"[")):
        for text in _cut(body):
            parsed = parse([text])
            if parsed.rejects or not 0 < len(parsed.records) <= MAX_MESSAGE_RECORDS - done:
                break
            parsed.lines = [lines + line for line in parsed.lines]
            done, lines = done + len(parsed.records), parsed.lines[-1]
            yield parsed
        else:
            return
    whole = read_records(body)
    del whole.records[:done], whole.origins[:done], whole.lines[:done]
    yield whole


def _cut(body: bytes) -> Iterator[bytes]:
    """Arrays from an array and lines from lines, cut where one record seems to end."""
    array = body.startswith(b"[")
    between, opening, closing = (BETWEEN_ITEMS, b"[", b"]") if array else (BETWEEN_LINES, b"", b"")
    start, view = len(opening), memoryview(body)
    while gap := between.search(body, start + SLICE_BYTES):
        yield b"".join((opening, view[start : gap.start(1)], closing))
        start = gap.end(1)
    yield opening + view[start:]
