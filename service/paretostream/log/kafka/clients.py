"""kafka-python's three clients, set up so that they neither skip, create, leak nor hang."""

import logging
import re
import time
from collections.abc import Mapping
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.net.compat import KafkaNetClient

from paretostream.log.base import LogError
from paretostream.log.options import without_secrets

Client = Any
"""kafka-python ships no types."""

_EVERY_CLIENT = {
    "client_id": "paretostream",
    "bootstrap_timeout_ms": 5_000,
    "reconnect_backoff_max_ms": 1_000,
}
_ADMIN = {"request_timeout_ms": 5_000}
_CONSUMER = {
    "isolation_level": "read_committed",
    "fetch_max_wait_ms": 200,
    "fetch_max_bytes": 8 << 20,
    "metrics_enabled": False,
}
_PRODUCER = {
    "compression_type": "zstd",
    "batch_size": 256 << 10,
    "linger_ms": 20,
    "max_block_ms": 10_000,
    "request_timeout_ms": 10_000,
    "delivery_timeout_ms": 30_000,
    "metrics_enabled": False,
}
# Any other value of these could skip, repeat or lose messages.
_FIXED = {"auto_offset_reset": "none", "enable_auto_commit": False, "acks": -1}
_NOT_TEXT = re.compile(r"\w+serializer|bootstrap_servers|kafka_client|transactional_id")
_BROKER = re.compile(r"(\w+://)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?")
_TIMEOUT = re.compile(r"timed? ?out", re.IGNORECASE)
_COMPLAINT_SECONDS = 15.0


class _Complaints(logging.Handler):
    """The last connection error. The client only logs it, and raises "Unable to bootstrap"."""

    latest = ""
    at = -_COMPLAINT_SECONDS

    def emit(self, record: logging.LogRecord) -> None:
        for argument in record.args or ():
            # The last attempt is cut short by the deadline, which hides why the others failed.
            if isinstance(argument, Exception) and not _TIMEOUT.search(str(argument)):
                self.latest, self.at = str(argument), time.monotonic()

    def recent(self) -> str:
        return self.latest if time.monotonic() - self.at < _COMPLAINT_SECONDS else ""


_complaints = _Complaints(logging.WARNING)
logging.getLogger("kafka.net").addHandler(_complaints)
# The client logs every retry of an outage as an error and, at debug level, its passwords.
logging.getLogger("kafka").propagate = False
logging.getLogger("kafka").setLevel(logging.WARNING)


class Clients:
    """Makes connected clients for one cluster. Each belongs to the thread that asked for it."""

    def __init__(self, brokers: str, options: Mapping[str, object]) -> None:
        if not all(_BROKER.fullmatch(broker.strip()) for broker in brokers.split(",")):
            raise LogError("--kafka takes HOST:PORT, or several with commas between them")
        kinds = KafkaAdminClient, KafkaConsumer, KafkaProducer
        for name in options:
            if name in _FIXED or _NOT_TEXT.fullmatch(name):
                raise LogError(f"--kafka-option {name} cannot be set: paretostream decides it")
            if not any(name in kind.DEFAULT_CONFIG for kind in kinds):
                raise LogError(f"--kafka-option {name} is not a setting of kafka-python")
        self.brokers = brokers
        self.options = options

    def admin(self) -> Client:
        return self._connect(KafkaAdminClient, {**_ADMIN, **self.options})

    def consumer(self, **settings: object) -> Client:
        return self._connect(KafkaConsumer, {**_CONSUMER, **self.options, **_FIXED, **settings})

    def producer(self) -> Client:
        return self._connect(KafkaProducer, {**_PRODUCER, **self.options, **_FIXED})

    def explain(self, error: Exception) -> str:
        """One line on what went wrong, with the cause that the client keeps to its log."""
        if isinstance(error, LogError):
            return str(error)
        text, cause = str(error) or type(error).__name__, _complaints.recent()
        if cause and cause not in text:
            text += f" ({cause})"
        return without_secrets(" ".join(f"Kafka at {self.brokers}: {text}".split()), self.options)

    def _connect(self, kind: Any, settings: Mapping[str, object]) -> Client:
        networks = []

        def network(**config: object) -> Client:
            networks.append(KafkaNetClient(**config))
            # The client takes `allow_auto_create_topics` but does not pass it on.
            networks[0].cluster.config["allow_auto_create_topics"] = kind is KafkaProducer
            return networks[0]

        known = {
            name: value
            for name, value in {**_EVERY_CLIENT, **settings}.items()
            if name in kind.DEFAULT_CONFIG
        }
        try:
            return kind(bootstrap_servers=self.brokers, kafka_client=network, **known)
        except BaseException:
            # A constructor that fails leaves its thread and sockets behind.
            for opened in networks:
                opened.close()
            raise
