"""Everything that a checkpoint holds. These structures are checkpoint format 1."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from msgspec import field as member
from numpy.typing import NDArray

from paretostream.log.base import Message, Positions
from paretostream.trainer.config import Options
from paretostream.trainer.reporting.report import HistoryRow, JoinCounts, Report

Arrays = dict[str, NDArray[Any]]
Cursor = dict[int, int]
"""A place in a table of the join's spool: the next key, by partition."""


class FeedState(Struct, kw_only=True):
    """How far one topic has been read."""

    positions: Positions = member(default_factory=Positions)
    accepted: int = 0
    failed: int = 0
    filtered: int = 0
    debt: int = 0
    """Recent failures that good records have not made up for."""
    doubtful: list[Message] = []
    """The latest messages, if they all failed. A corrected option reads them again."""
    held: list[Message] = []
    """Read while paused, and neither learned nor counted."""


class LessonState(Struct, kw_only=True):
    """Messages that the learner has begun. One can hold minutes of work."""

    messages: list[Message]
    done: int = 0
    """Rows already learned."""
    labels: list[bytes] | None = None
    """As JSON, one a message, where the join supplied them."""
    repeats: list[int] = []
    """The rows that were learned before under another label."""


class TableState(Struct, kw_only=True):
    """One table of the join's spool. Each cursor is at or behind the one above it."""

    end: Cursor = {}
    paired: Cursor = {}
    expired: Cursor = {}
    clocks: dict[int, int] = {}
    """The latest timestamp, by partition."""


class JoinState(Struct, kw_only=True):
    events: TableState = member(default_factory=TableState)
    labels: TableState = member(default_factory=TableState)
    counts: JoinCounts = member(default_factory=JoinCounts)


class HeldOutState(Struct, kw_only=True):
    fields: tuple[str, ...] = ()
    class_rows: dict[str, int] = {}
    """Rows seen, kept or not."""
    rows_per_class: int | None = None
    taps: dict[str, Any] | None = None


class State(Struct, kw_only=True):
    options: Options = member(default_factory=Options)
    rows: FeedState = member(default_factory=FeedState)
    tests: FeedState = member(default_factory=FeedState)
    labels: FeedState = member(default_factory=FeedState)
    lesson: LessonState | None = None
    join: JoinState = member(default_factory=JoinState)
    held_out: HeldOutState = member(default_factory=HeldOutState)
    history: list[HistoryRow] = []
    learner: str | None = None
    """The JSON of the learner's snapshot. None makes this a blank: only a place to start from."""
    champion: bytes | None = None
    report: Report = member(default_factory=Report)
    """With the champion, what is served until the learner has been restored."""


@dataclass
class Checkpoint:
    state: State = field(default_factory=State)
    learner_arrays: Arrays = field(default_factory=dict)
    held_out_arrays: Arrays = field(default_factory=dict)
