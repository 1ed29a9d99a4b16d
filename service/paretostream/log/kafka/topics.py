"""What the cluster says about a topic, asked afresh, since the client's copy goes stale."""

import re
from collections.abc import Mapping

from kafka import TopicPartition, errors
from msgspec import Struct

from paretostream.log.base import LogError
from paretostream.log.kafka.clients import Client
from paretostream.log.start import Extent

_BROKER_DEFAULT = -1
_REPLICAS = 3


class Topic(Struct, frozen=True):
    id: str
    """Empty before Kafka 2.8."""
    partitions: tuple[TopicPartition, ...]


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise LogError(f"{name!r} is no topic name: use up to 249 letters, digits and . _ -")


def describe(admin: Client, name: str) -> Topic | None:
    """None if there is no such topic. Asking does not create it."""
    (found,) = admin.describe_topics([name])
    error = errors.for_code(found["error_code"])
    if error is errors.UnknownTopicOrPartitionError:
        return None
    if error is not errors.NoError:
        raise error(name)
    numbers = sorted(partition["partition_index"] for partition in found["partitions"])
    return Topic(str(found.get("topic_id") or ""), tuple(TopicPartition(name, n) for n in numbers))


def measure(consumer: Client, topic: Topic) -> Extent:
    first = consumer.beginning_offsets(list(topic.partitions))
    end = consumer.end_offsets(list(topic.partitions))
    return Extent(topic.id, by_number(first), by_number(end))


def by_number(offsets: Mapping[TopicPartition, int]) -> dict[int, int]:
    return {partition.partition: offset for partition, offset in offsets.items()}


def create(admin: Client, name: str, partitions: int, settings: Mapping[str, str]) -> None:
    request = {"num_partitions": partitions, "configs": dict(settings)}
    try:
        try:
            admin.create_topics({name: request | {"replication_factor": _BROKER_DEFAULT}})
        except errors.IncompatibleBrokerVersion:
            # Before Kafka 2.4 the broker's default cannot be asked for.
            replicas = min(_REPLICAS, len(admin.describe_cluster()["brokers"]))
            admin.create_topics({name: request | {"replication_factor": replicas}})
    except errors.TopicAlreadyExistsError:
        pass
