"""Reading and trimming one topic of the embedded log. It has a single partition, number 0."""

import logging
import sqlite3
import time
from contextlib import closing, suppress

from msgspec.structs import replace

from paretostream.log.base import Health, LogError, Message, Positions, Start
from paretostream.log.embedded.database import Database
from paretostream.log.start import Extent, epoch_ms, resume

logger = logging.getLogger(__name__)

_POLL_BYTES = 1 << 20
_IDLE_SECONDS = 0.02


class EmbeddedReader:
    def __init__(
        self, database: Database, topic: str, stored: Positions | None, start: Start
    ) -> None:
        self._database = database
        self._topic = topic
        self._health = Health("ok")
        with database.transaction(write=True) as db:
            db.execute("INSERT OR IGNORE INTO topics (name) VALUES (?)", (topic,))
            self._extent = self._measure(db)
            if stored is None or not stored.offsets:
                self._positions = Positions({0: self._offset_at(db, start)}, self._extent.topic_id)
            else:
                resumed = resume(topic, stored, self._extent)
                self._positions = resumed.positions
                self._health = Health("ok", "", resumed.skipped, resumed.notice)

    def poll(self, timeout: float) -> list[Message]:
        deadline = time.monotonic() + timeout
        while not (messages := self._read()) and time.monotonic() < deadline:
            time.sleep(_IDLE_SECONDS)
        if messages:
            self._positions = replace(self._positions, offsets={0: messages[-1].offset + 1})
        return messages

    def positions(self) -> Positions:
        return self._positions

    def lag(self) -> int:
        # A fault is reported by the next poll.
        with suppress(LogError), self._database.transaction(write=False) as db:
            self._extent = self._measure(db)
        return self._extent.lag(self._positions)

    def health(self) -> Health:
        return self._health

    def commit(self, positions: Positions) -> None:
        if positions.topic_id != self._extent.topic_id:
            return
        behind = {"topic": self._topic, "offset": positions.offsets[0]}
        trimmed = "FROM messages WHERE topic = :topic AND position < :offset"
        try:
            with self._database.transaction(write=True) as db:
                db.execute(
                    "UPDATE topics SET first_offset = :offset,"
                    f" bytes = bytes - (SELECT total(bytes) {trimmed})"
                    " WHERE name = :topic AND first_offset < :offset",
                    behind,
                )
                db.execute(f"DELETE {trimmed}", behind)
        except LogError as error:
            logger.warning("not trimmed: %s", error)

    def close(self) -> None:
        self._database.close()

    def _read(self) -> list[Message]:
        try:
            with self._database.transaction(write=False) as db:
                messages = self._select(db)
        except LogError as error:
            self._health = replace(self._health, state="fault", message=str(error))
            return []
        self._health = replace(self._health, state="ok", message="")
        return messages

    def _select(self, db: sqlite3.Connection) -> list[Message]:
        messages = []
        room = _POLL_BYTES
        rows = db.execute(
            "SELECT position, timestamp_ms, key, value, bytes FROM messages"
            " WHERE topic = ? AND position >= ? ORDER BY position",
            (self._topic, self._positions.offsets[0]),
        )
        with closing(rows):
            for offset, timestamp_ms, key, value, size in rows:
                messages.append(Message(self._topic, 0, offset, timestamp_ms, key, value))
                room -= size
                if room <= 0:
                    break
        return messages

    def _measure(self, db: sqlite3.Connection) -> Extent:
        topic_id, first, end = db.execute(
            "SELECT id, first_offset, end_offset FROM topics WHERE name = ?", (self._topic,)
        ).fetchone()
        return Extent(topic_id, {0: first}, {0: end})

    def _offset_at(self, db: sqlite3.Connection, start: Start) -> int:
        if isinstance(start, str):
            return (self._extent.first if start == "earliest" else self._extent.end)[0]
        found = db.execute(
            "SELECT coalesce(min(position), ?) FROM messages WHERE topic = ? AND timestamp_ms >= ?",
            (self._extent.end[0], self._topic, epoch_ms(start)),
        )
        return int(found.fetchone()[0])
