"""All that the trainer reads from the log, and what it writes about the records that fail."""

from collections.abc import Callable
from copy import deepcopy
from typing import NamedTuple

from msgspec.structs import replace

from paretostream.log.address import held_out_topic
from paretostream.log.base import Health, Log, Message, Positions
from paretostream.log.start import parse_start
from paretostream.records.schema import Schema
from paretostream.trainer.checkpoints.state import FeedState, JoinState, LessonState, State
from paretostream.trainer.config import TrainerConfig
from paretostream.trainer.reading.chunk import Chunk
from paretostream.trainer.reading.dead_letters import DeadLetters, LetterFile, LetterTopic, Sink
from paretostream.trainer.reading.feed import GOOD_RECORD_CREDIT, PATIENCE, Feed
from paretostream.trainer.reading.join.arrivals import decode_events, decode_labels
from paretostream.trainer.reading.join.join import Join
from paretostream.trainer.reading.lesson import Lesson

_PROOF_ROWS = 1000


class Bookmark(NamedTuple):
    positions: dict[str, Positions]
    join: JoinState


class Intake:
    def __init__(self, log: Log, config: TrainerConfig, state: State) -> None:
        source, schema = state.options.source, state.options.schema
        self.letters = DeadLetters(_sink(log, config, state), state.report)
        self._log, self._schema = log, schema
        self._patience = PATIENCE if config.pause else None
        decode = decode_events if source.joins else Chunk.decode
        self.rows = self._feed(source.rows_topic, state.rows, decode, schema, source.start)
        self.tests = self._feed(
            held_out_topic(source.rows_topic), state.tests, Chunk.decode, schema
        )
        self.tests.patience = None
        self.feeds = {"rows": self.rows, "tests": self.tests}
        """By their names in the State."""
        self.join: Join | None = None
        if source.joins:
            of_labels = Schema(
                label=schema.label, id_field=source.label_id_field or schema.id_field
            )
            labels = self._feed(source.labels_topic, state.labels, decode_labels, of_labels)
            self.feeds["labels"] = labels
            self.join = Join(self.rows, labels, state.options, config.state_dir, state.join)

    def next_lesson(self) -> Lesson | None:
        if self.join is not None:
            joined = self.join.step()
            return None if joined is None else Lesson.decode(joined, self._schema)
        chunk = self.rows.take()
        if chunk is None or not len(chunk.batch):
            return None
        return Lesson(LessonState(messages=chunk.messages), chunk)

    def work_done(self) -> int:
        steps = 0 if self.join is None else self.join.steps
        return steps + sum(feed.steps for feed in self.feeds.values())

    def lag(self) -> int:
        joining = self.join is not None and self.join.busy
        return sum(feed.lag() for feed in self.feeds.values()) or int(joining)

    def health(self) -> Health:
        """The first topic's that is not ok. The test topic may be missing or forbidden."""
        healths = [feed.reader.health() for feed in self.feeds.values() if feed is not self.tests]
        return next((health for health in healths if health.state != "ok"), healths[0])

    def pause_cause(self) -> str | None:
        if cause := self.rows.pause_cause():
            return f"nearly every record fails: {cause}"
        if "labels" in self.feeds and (cause := self.feeds["labels"].pause_cause()):
            return f"nearly every label fails: {cause}"
        return None

    def proven(self) -> bool:
        """Whether records are being accepted. Until then, the options may be wrong."""
        rows = self.rows.state
        bearable = rows.failed < GOOD_RECORD_CREDIT * rows.accepted and not self.rows.refusals
        insisted = self._patience is None and rows.failed > 0
        return bearable or insisted or rows.accepted >= _PROOF_ROWS

    def snapshot(self, state: State) -> State:
        feeds = {name: feed.snapshot() for name, feed in self.feeds.items()}
        return replace(state, **feeds, join=state.join if self.join is None else self.join.state)

    def flush(self) -> None:
        self.letters.sink.flush()
        if self.join is not None:
            self.join.spool.flush()

    def bookmark(self) -> Bookmark:
        positions = {name: feed.reader.positions() for name, feed in self.feeds.items()}
        return Bookmark(positions, JoinState() if self.join is None else deepcopy(self.join.state))

    def release(self, bookmark: Bookmark) -> None:
        """Promise never to go back behind the bookmark, so that the log and spool can shrink."""
        for name, positions in bookmark.positions.items():
            if positions.offsets:
                self.feeds[name].reader.commit(positions)
        if self.join is not None:
            self.join.spool.trim(bookmark.join)

    def close(self) -> None:
        for feed in self.feeds.values():
            feed.reader.close()
        if self.join is not None:
            self.join.spool.close()

    def _feed(
        self,
        topic: str,
        state: FeedState,
        decode: Callable[[list[Message], Schema], Chunk],
        schema: Schema,
        start: str = "earliest",
    ) -> Feed:
        reader = self._log.reader(topic, state.positions, parse_start(start))
        return Feed(reader, state, lambda raw: decode(raw, schema), self.letters, self._patience)


def _sink(log: Log, config: TrainerConfig, state: State) -> Sink:
    if config.dead_letter_topic is None:
        return LetterFile(config.state_dir, state.report.rows_rejected)
    from paretostream.log.kafka.topics import check_name  # The embedded log does without Kafka.

    # The writer would find out only at the first bad record, and end every trainer that read it.
    check_name(config.dead_letter_topic)
    return LetterTopic(log.writer(), config.dead_letter_topic)
