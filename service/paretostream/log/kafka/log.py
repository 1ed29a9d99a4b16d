"""Kafka, behind the Log interface."""

from collections.abc import Mapping

from paretostream.log.base import Positions, Reader, Start
from paretostream.log.kafka.clients import Clients
from paretostream.log.kafka.reader import KafkaReader
from paretostream.log.kafka.topics import check_name
from paretostream.log.kafka.writer import KafkaWriter


class KafkaLog:
    def __init__(self, brokers: str, options: Mapping[str, object]) -> None:
        self.clients = Clients(brokers, options)

    def reader(self, topic: str, positions: Positions | None, start: Start = "earliest") -> Reader:
        check_name(topic)
        return KafkaReader(self.clients, topic, positions, start)

    def writer(self) -> KafkaWriter:
        return KafkaWriter(self.clients)
