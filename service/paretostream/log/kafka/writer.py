"""Sending to Kafka, with every send checked and a bounded backlog."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from kafka import TopicPartition, errors

from paretostream.errors import UserError
from paretostream.log.base import LogError, Mark
from paretostream.log.kafka import topics
from paretostream.log.kafka.clients import Client, Clients
from paretostream.log.kafka.fetch import Fetcher

_PENDING_BYTES = 16 << 20
_PENDING_MESSAGES = 20_000
_FLUSH_SECONDS = 35.0
_FIRST_LOOK_BACK = 4


class KafkaWriter:
    """Connects at the first call, and again after a LogError. One thread at a time.

    After a LogError, any message since the last flush may or may not have been written.
    """

    def __init__(self, clients: Clients) -> None:
        self._clients = clients
        self._producer: Client = None
        self._partition_counts: dict[str, int] = {}
        self._pending: list[Client] = []
        self._pending_bytes = 0

    def ensure(
        self, topic: str, partitions: int = 1, settings: Mapping[str, str] | None = None
    ) -> int:
        """Create the topic if it is missing. Returns how many partitions it has."""
        if topic in self._partition_counts:
            return self._partition_counts[topic]
        topics.check_name(topic)
        with self._explained(), closing(self._clients.admin()) as admin:
            self._producer = self._producer or self._clients.producer()
            if topics.describe(admin, topic) is None:
                self._create(admin, topic, partitions, settings or {})
            count = self._partition_counts[topic] = len(self._producer.partitions_for(topic))
        return count

    def send(
        self, topic: str, values: Sequence[bytes], keys: Sequence[bytes | None] | None = None
    ) -> None:
        keys = keys or [None] * len(values)
        self.send_to(topic, values, keys, [0 if key is None else None for key in keys])

    def send_to(
        self,
        topic: str,
        values: Sequence[bytes],
        keys: Sequence[bytes | None],
        partitions: Sequence[int | None],
    ) -> None:
        """A partition of None is chosen by the key."""
        self.ensure(topic)
        with self._explained():
            for value, key, partition in zip(values, keys, partitions, strict=True):
                self._pending.append(self._producer.send(topic, value, key, partition=partition))
                self._pending_bytes += len(value)
                if self._pending_bytes > _PENDING_BYTES or len(self._pending) > _PENDING_MESSAGES:
                    self.flush()

    def append(self, topic: str, value: bytes, mark: Mark) -> None:
        self.send_to(topic, [value], [str(mark).encode()], [0])
        # One at a time: a later message must not arrive if this one fails.
        self.flush()

    def progress(self, topic: str, replay: str) -> int:
        """Read from the topic itself, so that it is true however the last producer ended."""
        self.ensure(topic)
        with self._explained(), closing(self._clients.consumer(group_id=None)) as consumer:
            for key in _keys_backwards(consumer, topic):
                if key.startswith(f"{replay}:".encode()):
                    with suppress(UserError):
                        return Mark.parse(key.decode(errors="replace")).stop
        return 0

    def flush(self) -> None:
        pending, self._pending, self._pending_bytes = self._pending, [], 0
        if pending:
            with self._explained():
                self._producer.flush(_FLUSH_SECONDS)
                # The client's flush returns quietly when sends have failed.
                for sent in pending:
                    if not sent.succeeded():
                        sent.get(timeout=0)

    def close(self) -> None:
        """Drops what has not been flushed."""
        producer, self._producer = self._producer, None
        self._partition_counts.clear()
        self._pending, self._pending_bytes = [], 0
        if producer is not None:
            with suppress(errors.KafkaError):
                producer.close(timeout=0)

    def _create(
        self, admin: Client, topic: str, partitions: int, settings: Mapping[str, str]
    ) -> None:
        try:
            topics.create(admin, topic, partitions, settings)
        except errors.KafkaError as refusal:
            # A broker may refuse the request and yet create topics on first use.
            try:
                self._producer.partitions_for(topic)
            except errors.KafkaError:
                reason = type(refusal).__name__
                raise LogError(f"cannot create topic {topic!r}: {reason}") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError, ValueError) as error:
            # One refused message breaks an idempotent producer for good, so start with a new one.
            self.close()
            raise LogError(self._clients.explain(error)) from None


def _keys_backwards(consumer: Client, name: str) -> Iterator[bytes]:
    """The keys on partition 0, newest first, read in ever longer stretches."""
    partition = TopicPartition(name, 0)
    consumer.assign([partition])
    extent = topics.measure(consumer, topics.Topic("", (partition,)))
    fetcher, stop, stretch = Fetcher(consumer), extent.end[0], _FIRST_LOOK_BACK
    while stop > extent.first[0]:
        start = max(extent.first[0], stop - stretch)
        consumer.seek(partition, start)
        keys: list[bytes] = []
        while (at := consumer.position(partition)) < stop:
            keys += (m.key for m in fetcher.chunk(_FLUSH_SECONDS) if m.key and m.offset < stop)
            if consumer.position(partition) == at:
                raise errors.KafkaTimeoutError(f"no answer while reading topic {name!r}")
        yield from reversed(keys)
        stop, stretch = start, min(stretch * 8, _PENDING_MESSAGES)
