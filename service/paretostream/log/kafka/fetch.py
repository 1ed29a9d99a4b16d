"""Taking messages from a consumer in chunks of bounded size."""

import time

from paretostream.log.base import Message
from paretostream.log.kafka.clients import Client

_CHUNK_BYTES = 2 << 20
_CHUNK_MESSAGES = 5_000
# The client's records must die young, or the garbage collector scans them.
_POLL_MESSAGES = 500
_GATHER_SECONDS = 0.1


class Fetcher:
    """The client bounds a poll by messages alone, and one may unpack to a megabyte."""

    def __init__(self, consumer: Client) -> None:
        self._consumer = consumer
        self._messages_a_poll = 1
        self._gathered: list[Message] = []
        """Outlives a poll that raises, since the consumer has moved past these."""

    def chunk(self, timeout: float) -> list[Message]:
        """Wait up to `timeout` for a first message, and a moment longer for those behind it."""
        messages = self._gathered
        size = size_of(messages)
        deadline = time.monotonic() + timeout
        while size < _CHUNK_BYTES and len(messages) < _CHUNK_MESSAGES:
            polled = self._poll(max(0.0, deadline - time.monotonic()))
            if not polled:
                break
            deadline = min(deadline, time.monotonic() + _GATHER_SECONDS)
            messages += polled
            size += size_of(polled)
            fitting = _CHUNK_BYTES * len(messages) // size
            self._messages_a_poll = max(1, min(fitting // 2, _POLL_MESSAGES))
        self._gathered = []
        return messages

    def _poll(self, timeout: float) -> list[Message]:
        polled = self._consumer.poll(timeout * 1000, max_records=self._messages_a_poll)
        return [
            Message(r.topic, r.partition, r.offset, r.timestamp, r.key, r.value)
            for records in polled.values()
            for r in records
        ]


def size_of(messages: list[Message]) -> int:
    """In bytes, and never 0."""
    return 1 + sum(len(message.value or b"") for message in messages)
