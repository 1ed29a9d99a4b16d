"""Appending to the embedded log."""

import sqlite3
import time
from collections.abc import Sequence

from paretostream.log.base import BacklogFull, Mark, OutOfTurn
from paretostream.log.embedded.database import Database

# What SQLite spends on a message beside its content, so that tiny messages are bounded too.
_MESSAGE_OVERHEAD = 64
_REMEMBERED_REPLAYS = 10_000


class EmbeddedWriter:
    """Each call stores all of its messages or none, durably. Threads may share one writer."""

    def __init__(self, database: Database, backlog_bytes: int) -> None:
        self._database = database
        self._backlog_bytes = backlog_bytes

    def send(
        self, topic: str, values: Sequence[bytes], keys: Sequence[bytes | None] | None = None
    ) -> None:
        with self._database.transaction(write=True) as db:
            self._insert(db, topic, values, keys or [None] * len(values))

    def append(self, topic: str, value: bytes, mark: Mark) -> None:
        with self._database.transaction(write=True) as db:
            held = _progress(db, topic, mark.replay)
            if held != mark.start:
                raise OutOfTurn(f"replay {mark.replay} goes on at row {held}, not {mark.start}")
            self._insert(db, topic, [value], [None])
            db.execute("REPLACE INTO replays VALUES (?, ?, ?)", (topic, mark.replay, mark.stop))
            if mark.start == 0:
                db.execute(
                    "DELETE FROM replays WHERE rowid NOT IN"
                    " (SELECT rowid FROM replays ORDER BY rowid DESC LIMIT ?)",
                    (_REMEMBERED_REPLAYS,),
                )

    def progress(self, topic: str, replay: str) -> int:
        with self._database.transaction(write=False) as db:
            return _progress(db, topic, replay)

    def flush(self) -> None:
        """Nothing is ever pending."""

    def close(self) -> None:
        self._database.close()

    def _insert(
        self,
        db: sqlite3.Connection,
        topic: str,
        values: Sequence[bytes],
        keys: Sequence[bytes | None],
    ) -> None:
        db.execute("INSERT OR IGNORE INTO topics (name) VALUES (?)", (topic,))
        # Time never runs backwards, on any topic: the label join orders events by it.
        end, held, now = db.execute(
            "SELECT end_offset, bytes, (SELECT max(max(last_ms), ?) FROM topics)"
            " FROM topics WHERE name = ?",
            (time.time_ns() // 1_000_000, topic),
        ).fetchone()
        sizes = [len(value) + _MESSAGE_OVERHEAD for value in values]
        if held + sum(sizes) > self._backlog_bytes:
            raise BacklogFull(
                f"the embedded log's backlog of {self._backlog_bytes >> 20} MiB is full: "
                "send again when the trainer has caught up"
            )
        db.executemany(
            "INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)",
            (
                (topic, offset, now, *message)
                for offset, message in enumerate(zip(sizes, keys, values, strict=True), end)
            ),
        )
        db.execute(
            "UPDATE topics SET end_offset = ?, bytes = ?, last_ms = ? WHERE name = ?",
            (end + len(values), held + sum(sizes), now, topic),
        )


def _progress(db: sqlite3.Connection, topic: str, replay: str) -> int:
    found = db.execute(
        "SELECT row_count FROM replays WHERE topic = ? AND replay = ?", (topic, replay)
    ).fetchone()
    return int(found[0]) if found else 0
