"""Where a reader begins: at `--from`, at its stored positions, or at what is left of them."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime

from msgspec import Struct

from paretostream.errors import UserError
from paretostream.log.base import Positions, Start

logger = logging.getLogger(__name__)


def parse_start(text: str) -> Start:
    """`earliest`, `latest` or an ISO 8601 time, which is UTC unless it names an offset."""
    if text == "earliest":
        return "earliest"
    if text == "latest":
        return "latest"
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(
            f"--from takes earliest, latest or a time such as 2026-05-01T12:00:00Z, not {text!r}"
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def epoch_ms(time: datetime) -> int:
    return max(0, round(time.timestamp() * 1000))


class Extent(Struct, frozen=True):
    """What a topic holds now, by partition."""

    topic_id: str
    first: Mapping[int, int]
    end: Mapping[int, int]

    def lag(self, positions: Positions) -> int:
        offsets = positions.offsets
        return sum(max(0, end - offsets.get(p, self.first[p])) for p, end in self.end.items())


class Resumption(Struct, frozen=True):
    positions: Positions
    skipped: int = 0
    notice: str = ""


def resume(topic: str, stored: Positions, extent: Extent) -> Resumption:
    """The nearest positions that exist. Stopping would bring nothing back, so go on, loudly."""
    if _recreated(stored, extent):
        notice = f"topic {topic!r} is not the one read before: reading it from its beginning"
        logger.error(notice)
        return Resumption(Positions(dict(extent.first), extent.topic_id), 0, notice)

    # A partition that was added since has been read up to offset 0.
    wanted = {p: stored.offsets.get(p, 0) for p in extent.first}
    offsets = {p: min(max(wanted[p], extent.first[p]), extent.end[p]) for p in wanted}
    skipped = sum(max(0, offsets[p] - wanted[p]) for p in wanted)
    notice = ""
    if skipped:
        notice = f"{skipped} messages of topic {topic!r} expired unread: going on from the oldest"
    elif offsets != wanted:
        notice = f"topic {topic!r} has lost messages that were already read: going on from its end"
    if notice:
        logger.error(notice)
    return Resumption(Positions(stored.offsets | offsets, extent.topic_id), skipped, notice)


def _recreated(stored: Positions, extent: Extent) -> bool:
    if stored.topic_id and extent.topic_id:
        return stored.topic_id != extent.topic_id
    # Without ids, the only sign is a topic that is smaller than it was.
    return any(offset > extent.end.get(p, -1) for p, offset in stored.offsets.items())
