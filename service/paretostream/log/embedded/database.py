"""The embedded log's file: its format, and transactions that are durable when they return."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paretostream.log.base import LogError

FORMAT = 1
_BUSY_SECONDS = 10.0
_JOURNAL_BYTES = 16 << 20

_TABLES = (
    """CREATE TABLE topics (
        name TEXT PRIMARY KEY,
        id TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
        first_offset INTEGER NOT NULL DEFAULT 0,
        end_offset INTEGER NOT NULL DEFAULT 0,
        bytes INTEGER NOT NULL DEFAULT 0,
        last_ms INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE messages (
        topic TEXT NOT NULL,
        position INTEGER NOT NULL,
        timestamp_ms INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        key BLOB,
        value BLOB NOT NULL,
        PRIMARY KEY (topic, position))""",
    """CREATE TABLE replays (
        topic TEXT NOT NULL,
        replay TEXT NOT NULL,
        row_count INTEGER NOT NULL,
        PRIMARY KEY (topic, replay))""",
)


class Database:
    """One connection, which threads may share. Other processes open their own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._prepare()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._db

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _prepare(self) -> None:
        found = _format(self._db)
        if found > FORMAT:
            self._db.close()
            raise LogError(
                f"{self._path} has format {found}, and this version reads up to {FORMAT}: "
                "upgrade paretostream"
            )
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute(f"PRAGMA journal_size_limit = {_JOURNAL_BYTES}")
        if found == 0:
            self._create()

    def _create(self) -> None:
        self._db.execute("PRAGMA auto_vacuum = FULL")
        self._use_write_ahead_log()
        with self.transaction(write=True) as db:
            # Another process may have come first.
            if _format(db) == 0:
                for table in _TABLES:
                    db.execute(table)
                db.execute(f"PRAGMA user_version = {FORMAT}")

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait by itself when two processes ask for this at once."""
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise LogError(f"embedded log {self._path}: {error}") from error


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
