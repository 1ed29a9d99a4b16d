"""Publishing champions to a compacted topic, without ever holding up training."""

import logging
import threading

from paretostream.log.base import Log, LogError
from paretostream.log.kafka.log import KafkaLog
from paretostream.log.kafka.topics import check_name

logger = logging.getLogger(__name__)

KEY = b"champion"
# Compaction leaves the newest segment alone, and a replica that starts has to read it.
_TOPIC_SETTINGS = {"cleanup.policy": "compact", "segment.bytes": str(16 << 20)}
_PAUSE_SECONDS = 0.25
_CLOSE_SECONDS = 1.5


class Publisher:
    """A thread sends the newest champion. One that is replaced before its turn is never sent."""

    def __init__(self, log: Log, topic: str) -> None:
        if not isinstance(log, KafkaLog):
            raise LogError("--models-topic needs --kafka")
        check_name(topic)
        self.error: str | None = None
        """Why the newest champion is not on the topic yet."""
        self._writer = log.writer()
        self._topic = topic
        self._newest: bytes | None = None
        self._sent: bytes | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="publish", daemon=True)
        self._thread.start()

    def publish(self, model: bytes) -> None:
        self._newest = model

    def close(self) -> None:
        """Gives the last champion a moment to leave."""
        self._closing.set()
        self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        while not self._closing.wait(_PAUSE_SECONDS):
            self._send_newest()
        self._send_newest()
        self._writer.close()

    def _send_newest(self) -> None:
        model = self._newest
        try:
            # Before the first champion too, or a replica's broker might create it uncompacted.
            self._writer.ensure(self._topic, settings=_TOPIC_SETTINGS)
            if model is not None and model != self._sent:
                self._writer.send_to(self._topic, [model], [KEY], [0])
                self._writer.flush()
            self._sent, self.error = model, None
        except LogError as error:
            if self.error is None:
                logger.error("cannot publish to topic %r: %s", self._topic, error)
            # The failed one may have arrived all the same.
            self._sent, self.error = None, str(error)
