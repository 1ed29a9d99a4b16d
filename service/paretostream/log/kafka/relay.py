"""Topic to topic in a consumer group, at least once: offsets follow the outputs' flush."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from threading import Event

from kafka import OffsetAndMetadata, TopicPartition, errors

from paretostream.log.base import LogError, Message
from paretostream.log.kafka import topics
from paretostream.log.kafka.clients import Client, Clients
from paretostream.log.kafka.fetch import Fetcher, size_of
from paretostream.log.kafka.writer import KafkaWriter

logger = logging.getLogger(__name__)

Transform = Callable[[list[Message]], list[tuple[Message, bytes]]]
"""From inputs to outputs, each beside the input whose key it takes."""

# The others take over from a worker that has died or frozen after the first of these, and from one
# that still sends heartbeats but does no work after the last.
_MEMBERSHIP = {
    "session_timeout_ms": 10_000,
    "heartbeat_interval_ms": 1_000,
    "max_poll_interval_ms": 60_000,
}
_PART_BYTES = 64 << 10
_WAIT_SECONDS = 0.5
_SURVEY_SECONDS = 5.0
_LOST_MEMBERSHIP = errors.CommitFailedError, errors.RebalanceInProgressError


class Relay:
    def __init__(self, clients: Clients, group: str, source: str, target: str) -> None:
        topics.check_name(source)
        topics.check_name(target)
        if "group_id" in clients.options:
            raise LogError("name the scorers' consumer group with --group, not with group_id")
        self._clients = clients
        self._settings = {**_MEMBERSHIP, **clients.options, "group_id": group}
        self._source = source
        self._target = target
        self._trouble = ""

    def run(self, transform: Transform, stop: Event) -> None:
        """Until `stop`. After any failure of Kafka's it starts again from the group's offsets."""
        while not stop.is_set():
            try:
                with closing(self._clients.admin()) as admin:
                    self._serve(admin, transform, stop)
            except (errors.KafkaError, LogError) as error:
                self._tell(self._clients.explain(error))
                stop.wait(_WAIT_SECONDS)

    def _serve(self, admin: Client, transform: Transform, stop: Event) -> None:
        topic = topics.describe(admin, self._source)
        if topic is None:
            raise LogError(f"waiting for topic {self._source!r}, which does not exist")
        with (
            closing(KafkaWriter(self._clients)) as writer,
            self._clients.consumer(**self._settings) as consumer,
        ):
            writer.ensure(self._target, len(topic.partitions))
            consumer.subscribe([self._source])
            fetcher, surveyed_at = Fetcher(consumer), time.monotonic()
            while not stop.is_set():
                if messages := _fetch(consumer, fetcher):
                    for part in _parts(messages):
                        self._deliver(writer, transform(part), len(topic.partitions))
                    writer.flush()
                    _commit(consumer, messages)
                    self._tell("")
                # In an outage `poll` just returns nothing, and it is slow to see new partitions.
                if time.monotonic() - surveyed_at > _SURVEY_SECONDS:
                    if topics.describe(admin, self._source) != topic:
                        return
                    self._tell("")
                    surveyed_at = time.monotonic()

    def _deliver(
        self, writer: KafkaWriter, outputs: list[tuple[Message, bytes]], source_width: int
    ) -> None:
        width = writer.ensure(self._target)
        # In a topic as wide, the input's partition is the one that hashing its key would give.
        partitions = [
            source.partition % width if width == source_width or source.key is None else None
            for source, _ in outputs
        ]
        keys = [source.key for source, _ in outputs]
        writer.send_to(self._target, [value for _, value in outputs], keys, partitions)

    def _tell(self, trouble: str) -> None:
        if trouble != self._trouble:
            logger.warning(trouble or f"reading topic {self._source!r}")
        self._trouble = trouble


def _fetch(consumer: Client, fetcher: Fetcher) -> list[Message]:
    try:
        return fetcher.chunk(_WAIT_SECONDS)
    except errors.NoOffsetForPartitionError as new:
        consumer.seek_to_beginning(*new.args[0])
    except errors.OffsetOutOfRangeError as gone:
        for partition, offset in gone.args[0].items():
            logger.error(
                "offset %d of topic %r, partition %d, is gone: going on from the oldest message",
                *(offset, *partition),
            )
            consumer.seek_to_beginning(partition)
    return []


def _parts(messages: list[Message]) -> Iterator[list[Message]]:
    """A part's objects stay in the cache, and the client compresses it while the next is made."""
    count = max(1, _PART_BYTES * len(messages) // size_of(messages))
    return (messages[start : start + count] for start in range(0, len(messages), count))


def _commit(consumer: Client, messages: list[Message]) -> None:
    last = {message.partition: message for message in messages}.values()
    offsets = {
        TopicPartition(m.topic, m.partition): OffsetAndMetadata(m.offset + 1, "", -1) for m in last
    }
    # Whoever has the partitions now repeats these messages.
    with suppress(*_LOST_MEMBERSHIP):
        consumer.commit(offsets)
