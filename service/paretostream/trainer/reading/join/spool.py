"""Events and labels on disk, while they wait for each other.

Both tables only grow at their ends and shrink at their starts. A checkpoint therefore holds a few
cursors, and going back to it is deleting what lies past them.
"""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from paretostream.errors import UserError
from paretostream.trainer.checkpoints.state import Cursor, JoinState, TableState

FILE_NAME = "join.sqlite"
MAX_MATCHES = 100
"""Of one id. More means that the field is no id, and must not cost time without bound."""
_PARTITION_SHIFT = 40
_COLUMNS = "turn, key, time, id, label, position, record"


class Entry(NamedTuple):
    """An event or a label. Entries sort in the order in which they take effect."""

    turn: int
    """The latest timestamp of its partition so far, which unlike `time` never falls."""
    key: int
    time: int
    id: int | None
    label: bytes | None
    offset: int
    record: bytes

    @property
    def partition(self) -> int:
        return self.key >> _PARTITION_SHIFT

    def behind(self, cursor: Cursor) -> bool:
        return self.key < cursor.get(self.partition, 0)


class Arrival(NamedTuple):
    partition: int
    time: int
    id: int | None
    label: bytes | None
    offset: int
    record: bytes


def advance(cursor: Cursor, entries: Iterable[Entry]) -> None:
    for entry in entries:
        cursor[entry.key >> _PARTITION_SHIFT] = entry.key + 1


class Table:
    def __init__(self, db: sqlite3.Connection, name: str, state: TableState) -> None:
        self.state = state
        self._db = db
        self._name = name
        db.execute(
            f"CREATE TABLE IF NOT EXISTS {name} (key INTEGER PRIMARY KEY, turn INTEGER,"
            " time INTEGER, id INTEGER, label BLOB, position INTEGER, record BLOB, used INTEGER)"
        )
        self._roll_back()

    def index_ids(self) -> None:
        self._db.execute(f"CREATE INDEX IF NOT EXISTS {self._name}_id ON {self._name} (id, time)")

    def clock(self) -> int:
        return max(self.state.clocks.values(), default=0)

    def append(self, arrivals: Iterable[Arrival]) -> None:
        end, clocks = self.state.end, self.state.clocks
        rows = []
        for partition, time, *rest in arrivals:
            key = end.get(partition, _first_key(partition))
            turn = max(clocks.get(partition, 0), time)
            end[partition], clocks[partition] = key + 1, turn
            rows.append((turn, key, time, *rest))
        self._db.executemany(f"INSERT INTO {self._name} ({_COLUMNS}) VALUES (?,?,?,?,?,?,?)", rows)

    def after(self, cursor: Cursor, until: int) -> Iterator[Entry]:
        """The entries from the cursor on, in order, whose turn is at most `until`."""
        for entry in heapq.merge(*(self._partition(p, cursor) for p in self.state.end)):
            if entry.turn > until:
                return
            yield entry

    def present(self, entries: Sequence[Entry]) -> set[int]:
        """Which of the entries' ids this table holds."""
        ids = msgspec.json.encode([entry.id for entry in entries]).decode()
        query = f"SELECT value FROM json_each(?) WHERE value IN (SELECT id FROM {self._name})"
        return {found for (found,) in self._db.execute(query, (ids,))}

    def matching(self, other: Entry, reach: int) -> list[Entry]:
        """The entries with that one's id, no more than `reach` before or after it, in order."""
        rows = self._db.execute(
            f"SELECT {_COLUMNS} FROM {self._name} WHERE id = ? AND time BETWEEN ? AND ?"
            f" ORDER BY time DESC LIMIT {MAX_MATCHES}",
            (other.id, other.time - reach, other.time + reach),
        )
        return sorted(map(Entry._make, rows))

    def mark_used(self, entries: Iterable[Entry]) -> None:
        """Marks outlive a crash. No matter: the replay would make the same ones."""
        keys = [(entry.key,) for entry in entries]
        self._db.executemany(f"UPDATE {self._name} SET used = 1 WHERE key = ?", keys)

    def count_unused(self, entries: Sequence[Entry]) -> int:
        keys = msgspec.json.encode([entry.key for entry in entries]).decode()
        query = (
            f"SELECT count(*) FROM {self._name}"
            " WHERE key IN (SELECT value FROM json_each(?)) AND used IS NULL"
        )
        return int(self._db.execute(query, (keys,)).fetchone()[0])

    def trim(self, oldest: TableState) -> None:
        for partition, key in oldest.expired.items():
            self._delete(_first_key(partition), key)

    def _partition(self, partition: int, cursor: Cursor) -> Iterator[Entry]:
        query = f"SELECT {_COLUMNS} FROM {self._name} WHERE key >= ? AND key < ? ORDER BY key"
        span = cursor.get(partition, _first_key(partition)), self.state.end[partition]
        return map(Entry._make, self._db.execute(query, span))

    def _roll_back(self) -> None:
        start = 0
        for partition, end in sorted(self.state.end.items()):
            self._delete(start, _first_key(partition))
            start = end
            waiting = self.state.expired.get(partition) != end
            if waiting and next(self._partition(partition, {partition: end - 1}), None) is None:
                raise UserError(f"{FILE_NAME} lacks {self._name} that the checkpoint counts on")
        self._delete(start, 2**63 - 1)

    def _delete(self, start: int, stop: int) -> None:
        self._db.execute(f"DELETE FROM {self._name} WHERE key >= ? AND key < ?", (start, stop))


def _first_key(partition: int) -> int:
    return partition << _PARTITION_SHIFT


class Spool:
    def __init__(self, directory: Path, state: JoinState) -> None:
        self._db = sqlite3.connect(directory / FILE_NAME)
        for pragma in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = FULL"):
            self._db.execute(f"PRAGMA {pragma}")
        self.events = Table(self._db, "events", state.events)
        self.labels = Table(self._db, "labels", state.labels)

    def flush(self) -> None:
        self._db.commit()

    def trim(self, oldest: JoinState) -> None:
        """Delete what even the oldest checkpoint has done with."""
        self.events.trim(oldest.events)
        self.labels.trim(oldest.labels)

    def close(self) -> None:
        self._db.close()
