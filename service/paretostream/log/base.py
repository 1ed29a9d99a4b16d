"""What both logs offer: readers that start from stored positions, and writers that lose nothing."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

from paretostream.errors import UserError

Start = Literal["earliest", "latest"] | datetime
LogState = Literal["ok", "down", "missing", "fault"]


class LogError(UserError):
    """The log cannot be opened, or did not take what was sent."""


class BacklogFull(LogError):
    """The embedded log holds too much that the trainer has not taken yet."""


class OutOfTurn(LogError):
    """These rows of a replay do not follow the last ones that the log holds."""


class Message(Struct, frozen=True, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp_ms: int
    key: bytes | None
    value: bytes | None
    """None for a tombstone."""


class Positions(Struct, frozen=True, forbid_unknown_fields=True):
    """Where to go on reading one topic. No offsets means that the topic has not been seen yet."""

    offsets: dict[int, int] = {}
    """The next offset, by partition."""
    topic_id: str = ""
    """Tells a topic from a later one of the same name. Empty where the broker has no ids."""

    def before(self, messages: Iterable[Message]) -> "Positions":
        """Rewound over messages of the last poll that have not been taken yet."""
        offsets = dict(self.offsets)
        for message in messages:
            at = offsets.get(message.partition, message.offset)
            offsets[message.partition] = min(at, message.offset)
        return Positions(offsets, self.topic_id)


class Health(Struct, frozen=True):
    state: LogState
    """`down` and `missing` (no such topic) can end by themselves; a `fault` needs a person."""
    message: str = ""
    skipped: int = 0
    """Messages that were deleted before this reader could read them."""
    notice: str = ""
    """Why this reader last had to leave its position: expired offsets or a recreated topic."""


class Mark(Struct, frozen=True):
    """Says that a message holds rows `start` to `stop` of a replay, so that it can be resumed."""

    replay: str
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.replay}:{self.start}:{self.stop}"

    @classmethod
    def parse(cls, text: str) -> "Mark":
        match = re.fullmatch(r"([\w-]{1,64}):(\d{1,18}):(\d{1,18})", text, re.ASCII)
        if match is None or int(match[2]) >= int(match[3]):
            raise UserError("a replay mark reads NAME:START:STOP, with START below STOP")
        return cls(match[1], int(match[2]), int(match[3]))


class Reader(Protocol):
    """One topic, in order within each partition. No call blocks for long or raises in an outage."""

    def poll(self, timeout: float) -> list[Message]:
        """The next messages, waiting up to `timeout` seconds if there are none."""

    def positions(self) -> Positions:
        """Just past all that `poll` has returned."""

    def lag(self) -> int:
        """Messages that `poll` has not returned yet, as last seen."""

    def health(self) -> Health: ...

    def commit(self, positions: Positions) -> None:
        """Promise never to read before `positions` again. The embedded log deletes that part."""

    def close(self) -> None: ...


class ReplayWriter(Protocol):
    """Takes a replay's messages in order, and remembers how far it got."""

    def progress(self, topic: str, replay: str) -> int:
        """How many rows of this replay the topic has been given."""

    def append(self, topic: str, value: bytes, mark: Mark) -> None:
        """Send the next rows. A log that can tell raises OutOfTurn if they are not the next."""

    def flush(self) -> None:
        """Return once all that was sent is durable, or raise LogError."""

    def close(self) -> None: ...


class Writer(ReplayWriter, Protocol):
    def send(
        self, topic: str, values: Sequence[bytes], keys: Sequence[bytes | None] | None = None
    ) -> None:
        """Add one message for each value. Those with the same key, or none, keep their order."""


class Log(Protocol):
    def reader(self, topic: str, positions: Positions | None, start: Start = "earliest") -> Reader:
        """Read from `positions`, or from `start` if there are none."""

    def writer(self) -> Writer: ...
