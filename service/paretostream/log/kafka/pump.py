"""The thread that owns one topic's consumer, since the client blocks and is not thread-safe.

Whatever goes wrong, it closes its clients, says why, and starts again from its own positions.
"""

import logging
import queue
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress

from kafka import OffsetAndMetadata, TopicPartition, errors
from msgspec.structs import replace

from paretostream.log.base import Health, LogError, LogState, Message, Positions, Start
from paretostream.log.kafka import topics
from paretostream.log.kafka.clients import Client, Clients
from paretostream.log.kafka.fetch import Fetcher
from paretostream.log.kafka.topics import Topic
from paretostream.log.start import Extent, epoch_ms, resume

logger = logging.getLogger(__name__)

STALL_SECONDS = 35.0
_SURVEY_SECONDS = 0.4
# A survey waits behind the fetches of idle partitions, which would slow down catching up.
_SURVEY_SECONDS_BEHIND = 2.0
_RETRY_SECONDS = 0.5
_WAIT_SECONDS = 0.25


class Pump:
    def __init__(self, clients: Clients, name: str, positions: Positions, start: Start) -> None:
        self.chunks: queue.Queue[tuple[list[Message], Positions]] = queue.Queue(maxsize=2)
        self.health = Health("down", f"connecting to Kafka at {clients.brokers}")
        self.to_commit: Positions | None = None
        self.stopped = threading.Event()
        self._clients = clients
        self._name = name
        self._start = start
        self._positions = positions
        """Just past all that has been put into `chunks`."""
        self._committed: Positions | None = None
        self._extent = Extent("", {}, {})
        self._origin = Positions()
        """Where the consumer was last set down."""
        self._surveyed_at = self._flowed_at = 0.0

    def lag(self, taken: Positions) -> int:
        if not taken.offsets or taken.topic_id != self._origin.topic_id:
            taken = self._origin
        extent = self._extent
        fetched = self._positions.offsets if self._positions.topic_id == extent.topic_id else {}
        end = {p: max(offset, fetched.get(p, 0)) for p, offset in extent.end.items()}
        return replace(extent, end=end).lag(taken)

    def run(self) -> None:
        while not self.stopped.is_set():
            try:
                with closing(self._clients.admin()) as admin:
                    self._serve(admin)
            except Exception as error:
                outage = isinstance(error, errors.RetriableError)
                self._report("down" if outage else "fault", self._clients.explain(error))
                self.stopped.wait(_RETRY_SECONDS)

    def _serve(self, admin: Client) -> None:
        while not self.stopped.is_set():
            if topic := topics.describe(admin, self._name):
                self._read(admin, topic)
                continue
            self._report("missing", f"topic {self._name!r} does not exist")
            self._extent = Extent("", {}, {})
            if self._start == "latest":
                # All that it will ever hold is later than now.
                self._start = "earliest"
            self.stopped.wait(_RETRY_SECONDS)

    def _read(self, admin: Client, topic: Topic) -> None:
        """Until the topic is another, has more partitions, or no longer holds the positions."""
        consumer = self._clients.consumer()
        try:
            self._attach(consumer, topic)
            fetcher = Fetcher(consumer)
            while not self.stopped.is_set():
                if not self._step(admin, consumer, fetcher, topic):
                    return
            self._commit(consumer, topic)
        except errors.OffsetOutOfRangeError:
            self.stopped.wait(_WAIT_SECONDS)
        except errors.LogTruncationError as error:
            self._rewind(error.divergent_offsets)
        finally:
            consumer.close(autocommit=False, timeout_ms=1000)

    def _attach(self, consumer: Client, topic: Topic) -> None:
        consumer.assign(list(topic.partitions))
        extent = topics.measure(consumer, topic)
        stored = self._positions
        if not stored.offsets:
            stored = Positions(self._start_offsets(consumer, topic, extent), topic.id)
        resumed = resume(self._name, stored, extent)
        for partition in topic.partitions:
            consumer.seek(partition, resumed.positions.offsets[partition.partition])
        self._origin, self._extent = resumed.positions, extent
        self._surveyed_at = self._flowed_at = time.monotonic()
        self.health = replace(
            self.health,
            skipped=self.health.skipped + resumed.skipped,
            notice=resumed.notice or self.health.notice,
        )
        # A fault may lie in the very next message, so only reading on clears it.
        if self.health.state != "fault":
            self._report("ok")
        while not self._offer([], resumed.positions) and not self.stopped.is_set():
            pass

    def _start_offsets(self, consumer: Client, topic: Topic, extent: Extent) -> dict[int, int]:
        if isinstance(self._start, str):
            return dict(extent.first if self._start == "earliest" else extent.end)
        found = consumer.offsets_for_times(dict.fromkeys(topic.partitions, epoch_ms(self._start)))
        later = topics.by_number({partition: at.offset for partition, at in found.items() if at})
        return {**extent.end, **later}

    def _step(self, admin: Client, consumer: Client, fetcher: Fetcher, topic: Topic) -> bool:
        """Hand over one chunk. False, and the chunk is dropped, if the topic has changed."""
        messages = fetcher.chunk(_WAIT_SECONDS)
        # Transactions leave gaps, so only the consumer knows how far it has read.
        offsets = topics.by_number({p: consumer.position(p, 0) for p in topic.partitions})
        positions = Positions(self._positions.offsets | offsets, topic.id)
        moved = positions != self._positions
        # Asked after the fetch: a topic made anew would have answered it with other rows.
        unsure = moved and bool(topic.id)
        while not self.stopped.is_set():
            pause = _SURVEY_SECONDS_BEHIND if self._extent.lag(positions) else _SURVEY_SECONDS
            due = time.monotonic() - self._surveyed_at > pause
            if (due or unsure) and topics.describe(admin, self._name) != topic:
                return False
            if due:
                self._survey(consumer, topic)
            if due or moved:
                self._watch(flowing=moved or not self._extent.lag(positions))
            if self._offer(messages, positions):
                break
            unsure = False
        return True

    def _survey(self, consumer: Client, topic: Topic) -> None:
        """Also the sign of life: in an outage `poll` just returns nothing."""
        end = topics.by_number(consumer.end_offsets(list(topic.partitions)))
        self._extent = replace(self._extent, end=end)
        self._commit(consumer, topic)
        self._surveyed_at = time.monotonic()

    def _watch(self, *, flowing: bool) -> None:
        """The client retries some refusals of a fetch for ever, and says nothing."""
        if flowing:
            self._flowed_at = time.monotonic()
            self._report("ok")
        elif time.monotonic() - self._flowed_at > STALL_SECONDS:
            raise LogError(f"topic {self._name!r} has unread messages, but the broker sends none")

    def _offer(self, messages: list[Message], positions: Positions) -> bool:
        if messages or positions != self._positions:
            try:
                self.chunks.put((messages, positions), timeout=_WAIT_SECONDS)
            except queue.Full:
                return False
            self._positions = positions
        return True

    def _commit(self, consumer: Client, topic: Topic) -> None:
        """For lag monitors only, and only to a group that the user named."""
        positions = self.to_commit
        if not positions or positions == self._committed or positions.topic_id != topic.id:
            return
        if self._clients.options.get("group_id"):
            offsets = {
                partition: OffsetAndMetadata(positions.offsets[partition.partition], "", -1)
                for partition in topic.partitions
                if partition.partition in positions.offsets
            }
            with suppress(errors.KafkaError):
                consumer.commit(offsets, timeout_ms=1000)
                self._committed = positions

    def _rewind(self, divergent: Mapping[TopicPartition, OffsetAndMetadata | None]) -> None:
        """After an unclean election, other messages stand where some that were read had been."""
        ends = topics.by_number({p: at.offset for p, at in divergent.items() if at})
        offsets = {p: min(at, ends.get(p, at)) for p, at in self._positions.offsets.items()}
        self._positions = replace(self._positions, offsets=offsets)
        notice = f"topic {self._name!r} was truncated: reading what replaced its last messages"
        logger.error(notice)
        self.health = replace(self.health, notice=notice)

    def _report(self, state: LogState, message: str = "") -> None:
        self.health = replace(self.health, state=state, message=message)
