"""A source of champions that follows a models topic, with no state of its own."""

import logging
import threading
import time
from contextlib import closing

import numpy as np

from paretostream.errors import UserError
from paretostream.log.address import LogAddress
from paretostream.log.base import Health, Message, Reader
from paretostream.model.answers.writing import json_items
from paretostream.model.file import loads
from paretostream.model.model import Model
from paretostream.records.batch import Batch
from paretostream.records.display import printable
from paretostream.trainer.reporting.report import HistoryRow, Report

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


class Replica:
    """A swap is one assignment, so a request sees the old champion or the new one, whole."""

    def __init__(self, address: LogAddress, topic: str) -> None:
        self.model: Model | None = None
        self.report = Report(state="following", log_state="down")
        self._address = address
        self._topic = topic
        self._newest: dict[int, tuple[int, Model]] = {}
        """Each partition's last good model, and when it was published."""
        self._since: float | None = None
        self._rejected = 0
        self._stopped = threading.Event()

    def history(self) -> list[HistoryRow]:
        return []

    def start(self) -> None:
        reader = self._address.open().reader(self._topic, None)
        threading.Thread(target=self._follow, args=[reader], name="follow", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _follow(self, reader: Reader) -> None:
        with closing(reader):
            while not self._stopped.is_set():
                self._take(reader.poll(_POLL_SECONDS))
                health, lag = reader.health(), reader.lag()
                # On the way to the end of the topic lie champions that were beaten long ago.
                if self._newest and (self.model is not None or (health.state, lag) == ("ok", 0)):
                    self._swap()
                self._report(health, lag)

    def _take(self, messages: list[Message]) -> None:
        found: dict[int, tuple[int, Model]] = {}
        for message in reversed(messages):
            if self.model is None and message.partition in found:
                continue
            try:
                found.setdefault(
                    message.partition, (message.timestamp_ms, loads(message.value or b""))
                )
            except UserError as error:
                self._rejected += 1
                place = f"offset {message.offset} of topic {self._topic!r}"
                logger.warning("ignored %s: %s", place, printable(str(error)))
        self._newest |= found

    def _swap(self) -> None:
        published_ms, model = max(self._newest.values(), key=lambda entry: entry[0])
        if self.model is None or model.version != self.model.version:
            self._since = published_ms / 1000
        if model is not self.model:
            # Loads the kernels and fills the model's caches here, and not in a request.
            json_items(model, Batch((), np.empty((0, 1))))
            self.model = model

    def _report(self, health: Health, lag: int) -> None:
        if health.state != self.report.log_state:
            level = logging.INFO if health.state == "ok" else logging.WARNING
            logger.log(level, health.message or f"following topic {self._topic!r}")
        self.report = Report(
            state="following",
            message=health.message,
            reported_at=time.time(),
            lag=lag,
            log_state=health.state,
            champion_since=self._since,
            models_rejected=self._rejected,
        )
