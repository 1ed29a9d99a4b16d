"""Two feeds into the spool, and lessons out of it once log time has made them certain."""

import time
from collections import deque
from pathlib import Path

import msgspec

from paretostream.log.base import Message
from paretostream.records.labels import label_from_text
from paretostream.trainer.checkpoints.state import JoinState, LessonState
from paretostream.trainer.config import Options
from paretostream.trainer.reading.feed import PATIENCE, Feed
from paretostream.trainer.reading.join.arrivals import arrivals
from paretostream.trainer.reading.join.pairing import Pair, Pairing
from paretostream.trainer.reading.join.spool import Spool

KEEP_SECONDS = 120 * 24 * 3600
"""How long an event and a label wait for each other without --label-wait."""
SETTLE_SECONDS = 1.0
"""A reader's lag is this stale at most. It delays lessons, and never changes them."""


class Join:
    def __init__(
        self, events: Feed, labels: Feed, options: Options, directory: Path, state: JoinState
    ) -> None:
        self.state = state
        self.spool = Spool(directory, state)
        self.steps = 0
        self.busy = True
        """Whether the last step did any work, or left some that only has to settle."""
        self._events, self._labels = events, labels
        self._options = options
        wait, default = options.source.label_wait, options.source.default_label
        self._default = None if default is None else _as_json(default)
        wait_ms = round(1000 * (KEEP_SECONDS if wait is None else wait))
        self._pairing = Pairing(self.spool, state.counts, wait_ms)
        self.spool.labels.index_ids()
        if wait is None:
            self.spool.events.index_ids()
        self._settling: deque[tuple[float, int]] = deque()
        self._seen = self._settled = self._events_until = self._labels_until = -1

    def step(self) -> LessonState | None:
        """Pairing comes before reading, so that a backlog stays in the log and not in the spool."""
        self._follow_clock()
        pairs = self._pair()
        worked = pairs is not None or self._expire_labels() or self._read()
        self.steps += worked
        self.busy = worked or bool(self._settling)
        return self._lesson(pairs) if pairs else None

    def relearned(self) -> int:
        """Rows that the learner was given a second time."""
        return self.state.counts.labels_corrected if self._options.source.label_wait is None else 0

    def _follow_clock(self) -> None:
        """Find the log time up to which each topic has been read in full."""
        now, clock = time.monotonic(), max(self.spool.events.clock(), self.spool.labels.clock())
        if clock > self._seen:
            self._seen = clock
            self._settling.append((now + SETTLE_SECONDS, clock))
        while self._settling and self._settling[0][0] <= now:
            self._settled = self._settling.popleft()[1]
        if self._labels_until < self._settled and self._labels.caught_up():
            self._labels_until = self._settled
        if self._events_until < self._settled and self._events.caught_up():
            self._events_until = self._settled

    def _pair(self) -> list[Pair] | None:
        if self._events.overrun():
            return None
        if self._options.source.label_wait is not None:
            return self._pairing.after_waiting(self._labels_until, self._default)
        events_until = max(self._events_until, self.spool.events.clock() - 1)
        return self._pairing.when_labelled(min(self._labels_until, events_until))

    def _expire_labels(self) -> bool:
        until = min(self._events_until, self._labels_until)
        if self._options.source.label_wait is not None:
            oldest = next(self.spool.events.after(self.state.events.expired, until), None)
            until = until if oldest is None else oldest.turn
        return self._pairing.expire_labels(until)

    def _read(self) -> bool:
        spool, counts = self.spool, self.state.counts
        if self._labels.patience is not None:
            # Labels can be rare. If the first ones fail, all positives might become negatives.
            self._labels.patience = PATIENCE if self._labels.state.accepted else 1
        if (labels := self._labels.take()) is not None:
            spool.labels.append(arrivals(labels, spool.labels.clock(), keep_records=False))
            counts.labels_received += len(labels.batch)
        if (events := self._events.take()) is not None:
            spool.events.append(arrivals(events, spool.events.clock(), keep_records=True))
            counts.events_waiting += len(events.batch)
        return labels is not None or events is not None

    def _lesson(self, pairs: list[Pair]) -> LessonState:
        topic = self._options.source.rows_topic
        return LessonState(
            messages=[
                Message(topic, event.partition, event.offset, event.time, None, event.record)
                for event, _, _ in pairs
            ],
            labels=[pair.label for pair in pairs],
            repeats=[row for row, pair in enumerate(pairs) if pair.repeat],
        )


def _as_json(label: str) -> bytes:
    """`false` becomes a boolean, since a client would read the text "false" as true."""
    if label in ("true", "false"):
        return label.encode()
    return msgspec.json.encode(label_from_text(label))
