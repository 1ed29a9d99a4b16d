"""One topic as decoded chunks, which pauses when nearly every record fails.

Each failure adds one to a debt, and each good record pays off nine. At a debt of `patience` the
feed holds messages back, uncounted. It reads a bounded way ahead, so that a burst of junk passes
by itself once good records follow, and a wrong option loses nothing.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from paretostream.log.base import Message, Reader
from paretostream.records.decode import Reject
from paretostream.trainer.checkpoints.state import FeedState
from paretostream.trainer.reading.chunk import Chunk
from paretostream.trainer.reading.dead_letters import DeadLetters

PATIENCE = 100
GOOD_RECORD_CREDIT = 9
LOOK_AHEAD_FAILURES = 10_000
_MAX_DEBT = 2 * PATIENCE
_LOOK_AHEAD_BYTES = 16 << 20
_DOUBTFUL_BYTES = 1 << 20
_MAX_REFUSALS = 1000


class Feed:
    def __init__(
        self,
        reader: Reader,
        state: FeedState,
        decode: Callable[[list[Message]], Chunk],
        letters: DeadLetters,
        patience: int | None,
    ) -> None:
        """With a patience of None the feed never pauses."""
        self.reader = reader
        self.state = replace(state, held=[])
        self._decode = decode
        self.patience = patience
        self.origin = reader.positions()
        """Where this feed began to read. It has no offsets until the topic has been seen."""
        self.steps = 0
        """How often the state has changed."""
        self._letters = letters
        self._unjudged = state.held
        self._debt = state.debt
        self._held_reasons: Counter[str] = Counter()
        self._held_bytes = 0
        self.refusals = 0
        """A debt of its own, of rows past the limit on classes."""
        self._refusal = ""

    def take(self) -> Chunk | None:
        """The next messages, with their rejects counted and sent to the dead letters."""
        polled, self._unjudged = self._unjudged or self._poll(), []
        messages = [message for message in polled if message.value is not None]
        self.state.filtered += len(polled) - len(messages)
        self.steps += bool(polled)
        chunk = self._let_through(self._decode(messages)) if messages else None
        if chunk is not None:
            self._count(chunk)
        return chunk

    def refuse(self, chunk: Chunk, rejects: list[Reject], learned: int) -> None:
        """Count rows that were decoded, but for which no class was left."""
        self.refusals = max(0, self.refusals + len(rejects) - GOOD_RECORD_CREDIT * learned)
        if rejects:
            self._refusal = rejects[-1].reason
            self.state.accepted -= len(rejects)
            self.state.failed += len(rejects)
            self._letters.add(chunk.messages, rejects)

    def pause_cause(self) -> str | None:
        if self.overrun():
            return self._refusal
        commonest = self._held_reasons.most_common(1)
        return commonest[0][0] if commonest else None

    def lag(self) -> int:
        return self.reader.lag() + len(self.state.held) + len(self._unjudged)

    def caught_up(self) -> bool:
        return self.reader.health().state == "ok" and not self.lag()

    def snapshot(self) -> FeedState:
        held = self.state.held + self._unjudged
        return replace(self.state, positions=self.reader.positions(), held=held)

    def overrun(self) -> bool:
        return self.patience is not None and self.refusals >= _MAX_REFUSALS

    def _poll(self) -> list[Message]:
        far_ahead = self._held_reasons.total() >= LOOK_AHEAD_FAILURES
        if far_ahead or self._held_bytes >= _LOOK_AHEAD_BYTES or self.overrun():
            return []
        polled = self.reader.poll(0)
        if not self.origin.offsets:
            self.origin = self.reader.positions().before(polled)
        return polled

    def _let_through(self, chunk: Chunk) -> Chunk | None:
        """What was held and this chunk, up to the last message that leaves the debt bearable."""
        state, messages = self.state, chunk.messages
        if not chunk.rejects and not state.held:
            self._debt = state.debt = max(0, self._debt - GOOD_RECORD_CREDIT * len(chunk.batch))
            return chunk
        cut = self._judge(chunk)
        if cut == len(messages) and not state.held:
            return chunk
        passed = []
        if cut:
            passed, state.held, self._held_bytes = state.held + messages[:cut], [], 0
            self._held_reasons.clear()
        state.held += messages[cut:]
        self._held_bytes += _size(messages[cut:])
        self._held_reasons.update(r.reason for r in chunk.rejects if r.message >= cut)
        return self._decode(passed) if passed else None

    def _judge(self, chunk: Chunk) -> int:
        """How many of the chunk's messages may pass."""
        count = len(chunk.messages)
        changes = np.bincount([reject.message for reject in chunk.rejects], minlength=count)
        changes -= GOOD_RECORD_CREDIT * np.bincount(chunk.origins(), minlength=count)
        cut = 0
        for number, change in enumerate(changes.tolist(), 1):
            self._debt = min(max(0, self._debt + change), _MAX_DEBT)
            if self.patience is None or self._debt < self.patience:
                cut, self.state.debt = number, self._debt
        return cut

    def _count(self, chunk: Chunk) -> None:
        state = self.state
        state.accepted += len(chunk.batch)
        state.failed += len(chunk.rejects)
        state.filtered += chunk.filtered
        if len(chunk.batch):
            state.doubtful = []
        if chunk.rejects:
            self._letters.add(chunk.messages, chunk.rejects)
            last_good = chunk.origins().max(initial=-1)
            after = sorted({r.message for r in chunk.rejects if r.message > last_good})
            doubtful = state.doubtful + [chunk.messages[index] for index in after]
            state.doubtful = doubtful[-PATIENCE:] if _size(doubtful) <= _DOUBTFUL_BYTES else []


def _size(messages: list[Message]) -> int:
    return sum(len(message.value or b"") for message in messages)
