"""Rejected records, with their reasons and positions, in a bounded file or on a topic."""

import base64
import logging
import os
import re
import time
from collections import deque
from pathlib import Path
from typing import Protocol

import msgspec

from paretostream.log.base import Message, Writer
from paretostream.records.decode import Reject
from paretostream.trainer.reporting.report import Rejection, Report

logger = logging.getLogger(__name__)

FILE_NAME = "dead-letters.jsonl"
FILE_BYTES = 4 << 20
"""Of that file, and of the one before it."""
RECORD_BYTES = 64 << 10
_REASON_CHARS = 500
_SHOWN = 20
_LOG_SECONDS = 10.0
_NUMBER = re.compile(rb'\{"number":(\d{1,18}),.*\n')


class Sink(Protocol):
    def write(self, letters: list[bytes]) -> None: ...

    def flush(self) -> None:
        """Make all that was written durable, or raise. A checkpoint must not pass a letter."""


class DeadLetters:
    def __init__(self, sink: Sink, resumed: Report) -> None:
        self.sink = sink
        self.count = resumed.rows_rejected
        self.latest = deque(resumed.rejections, _SHOWN)
        self._quiet_until = 0.0

    def add(self, messages: list[Message], rejects: list[Reject]) -> None:
        letters = []
        for reject in rejects:
            message = messages[reject.message]
            rejection = Rejection(
                topic=message.topic,
                partition=message.partition,
                offset=message.offset,
                line=reject.line,
                reason=reject.reason[:_REASON_CHARS],
            )
            self.count += 1
            self.latest.append(rejection)
            letters.append(_letter(self.count, rejection, reject.raw))
        self.sink.write(letters)
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _LOG_SECONDS
            logger.warning("%d rejected so far, the last: %s", self.count, self.latest[-1].reason)


def _letter(number: int, rejection: Rejection, raw: bytes) -> bytes:
    kept = raw[:RECORD_BYTES]
    try:
        record = {"record": kept.decode()}
    except UnicodeDecodeError:
        record = {"record_base64": base64.b64encode(kept).decode()}
    where = msgspec.structs.asdict(rejection)
    return msgspec.json.encode({"number": number, **where, "bytes": len(raw), **record})


class LetterFile:
    def __init__(self, directory: Path, count: int) -> None:
        """Letters after the first `count` are dropped: their records will be read again."""
        self._path = directory / FILE_NAME
        self._older = directory / f"{FILE_NAME}.1"
        self._unwritten = bytearray()
        for path in filter(Path.exists, (self._path, self._older)):
            os.truncate(path, _bytes_up_to(path, count))

    def write(self, letters: list[bytes]) -> None:
        self._unwritten += b"\n".join([*letters, b""])
        if (excess := len(self._unwritten) - FILE_BYTES) > 0:
            del self._unwritten[: self._unwritten.index(b"\n", excess) + 1]
        try:
            self._append()
        except OSError:
            # Learning goes on with a full disk. The next checkpoint tries again, and reports it.
            return

    def flush(self) -> None:
        self._append()
        for path in filter(Path.exists, (self._path, self._older)):
            with path.open("rb") as file:
                os.fsync(file.fileno())

    def _append(self) -> None:
        if not self._unwritten:
            return
        size = self._path.stat().st_size if self._path.exists() else 0
        if size and size + len(self._unwritten) > FILE_BYTES:
            self._path.replace(self._older)
            size = 0
        try:
            with self._path.open("ab") as file:
                file.write(self._unwritten)
        except OSError:
            os.truncate(self._path, size)
            raise
        self._unwritten.clear()


def _bytes_up_to(path: Path, count: int) -> int:
    with path.open("rb") as file:
        letters = filter(None, map(_NUMBER.match, file))
        return sum(letter.end() for letter in letters if int(letter[1]) <= count)


class LetterTopic:
    """A failed send ends the trainer, which then reads those records again from its checkpoint."""

    def __init__(self, writer: Writer, topic: str) -> None:
        self._writer = writer
        self._topic = topic

    def write(self, letters: list[bytes]) -> None:
        self._writer.send(self._topic, letters)

    def flush(self) -> None:
        self._writer.flush()
