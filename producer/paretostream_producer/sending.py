"""Sending a replay at a steady rate, from wherever its topic says that it had got to."""

import time
from collections.abc import Iterator
from contextlib import closing
from threading import Event

from paretostream.log.address import held_out_topic
from paretostream.log.base import BacklogFull, Mark, OutOfTurn, ReplayWriter
from paretostream_producer.datasets import BUNDLED_SHUTTLE, bundled_lines
from paretostream_producer.replay import Replay

_MESSAGE_ROWS = 1_000
_PACED_MESSAGES_A_SECOND = 10
_BACKLOG_SECONDS = 0.5


def send(
    replay: Replay,
    writer: ReplayWriter,
    topic: str,
    rate: float | None = None,
    stop: Event | None = None,
) -> Iterator[int]:
    """Yields how many of the replay's rows the topic has: at first, and after each message."""
    stop = stop or Event()
    most = _MESSAGE_ROWS
    if rate:
        most = max(1, round(min(most, rate / _PACED_MESSAGES_A_SECOND)))
    sent = writer.progress(topic, replay.name)
    due = time.monotonic()
    yield sent
    while sent < len(replay) and not stop.wait(due - time.monotonic()):
        lines = replay.lines(sent, most)
        try:
            writer.append(topic, b"\n".join(lines), Mark(replay.name, sent, sent + len(lines)))
        except BacklogFull:
            due = time.monotonic() + _BACKLOG_SECONDS
        except OutOfTurn:
            # Another producer is sending the same replay.
            sent = writer.progress(topic, replay.name)
        else:
            sent += len(lines)
            # A stall is not made up for with a burst.
            due = max(due + len(lines) / rate, time.monotonic() - 1) if rate else due
        yield sent
    writer.flush()


def send_bundled_shuttle(writer: ReplayWriter, topic: str, rate: float | None, stop: Event) -> None:
    """What `produce shuttle` sends, in little memory. Returns when all is sent, or on `stop`."""
    for path, to, training in (
        (BUNDLED_SHUTTLE.test, held_out_topic(topic), False),
        (BUNDLED_SHUTTLE.train, topic, True),
    ):
        with closing(Replay(bundled_lines(path), shuffle=training)) as replay:
            for _ in send(replay, writer, to, rate if training else None, stop):
                pass
