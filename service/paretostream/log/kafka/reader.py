"""A Kafka topic behind the Reader interface. Its calls only meet the pump's thread in a queue."""

import queue
import threading

from paretostream.log.base import Health, Message, Positions, Start
from paretostream.log.kafka.clients import Clients
from paretostream.log.kafka.pump import Pump

_CLOSE_SECONDS = 0.5


class KafkaReader:
    def __init__(
        self, clients: Clients, topic: str, stored: Positions | None, start: Start
    ) -> None:
        self._positions = stored or Positions()
        self._pump = Pump(clients, topic, self._positions, start)
        self._thread = threading.Thread(target=self._pump.run, name=f"read {topic}", daemon=True)
        self._thread.start()

    def poll(self, timeout: float) -> list[Message]:
        try:
            messages, self._positions = self._pump.chunks.get(timeout=max(0.0, timeout))
        except queue.Empty:
            return []
        return messages

    def positions(self) -> Positions:
        return self._positions

    def lag(self) -> int:
        return self._pump.lag(self._positions)

    def health(self) -> Health:
        return self._pump.health

    def commit(self, positions: Positions) -> None:
        self._pump.to_commit = positions

    def close(self) -> None:
        self._pump.stopped.set()
        # In an outage the thread may be held by the client. It then closes by itself later.
        self._thread.join(_CLOSE_SECONDS)
