"""The traps that the mock broker cannot set: each on a scripted client, and on a real broker."""

import threading
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import confluent_kafka
import pytest
from confluent_kafka.admin import AdminClient, NewPartitions
from kafka import OffsetAndMetadata, TopicPartition, errors

from paretostream.log.kafka.clients import Clients
from paretostream.log.kafka.reader import KafkaReader
from tests.support.kafka import REAL_BROKER, Broker, drain, needs_real_broker, values, wait_until

MARKER = "the end of a transaction"


class ScriptedTopic(Clients):
    """One topic in memory. The product's own settings reach its consumers."""

    name = "rows"

    def __init__(self):
        super().__init__("scripted:9092", {})
        self.lock = threading.Lock()
        self.failures = []
        self.recreate([])

    def recreate(self, values):
        with self.lock:
            self.id, self.partitions = uuid.uuid4(), [[(value, 0, False) for value in values]]

    def add_partition(self):
        self.partitions.append([])

    def write(self, values, partition=0, timestamp_ms=0):
        self.partitions[partition] += [(value, timestamp_ms, False) for value in values]

    def transact(self, values, abort):
        self.partitions[0] += [*((value, 0, abort) for value in values), (MARKER, 0, False)]

    def reader(self, positions=None, start="earliest"):
        return closing(KafkaReader(self, self.name, positions, start))

    def _connect(self, kind, settings):
        return ScriptedClient(self, settings)


class ScriptedClient:
    """Answers as kafka-python's admin client and consumer do."""

    def __init__(self, topic, settings):
        self.topic, self.at = topic, {}
        self.committed_only = settings.get("isolation_level") == "read_committed"

    def describe_topics(self, names):
        partitions = [{"partition_index": n} for n in range(len(self.topic.partitions))]
        return [{"error_code": 0, "topic_id": self.topic.id, "partitions": partitions}]

    def assign(self, partitions):
        self.at = dict.fromkeys(partitions)

    def seek(self, partition, offset):
        self.at[partition] = offset

    def position(self, partition, timeout_ms):
        return self.at[partition]

    def beginning_offsets(self, partitions):
        return dict.fromkeys(partitions, 0)

    def end_offsets(self, partitions):
        return {p: len(self.topic.partitions[p.partition]) for p in partitions}

    def offsets_for_times(self, times):
        def first(partition):
            for offset, (_, timestamp, _) in enumerate(self.topic.partitions[partition.partition]):
                if timestamp >= times[partition]:
                    return SimpleNamespace(offset=offset)
            return None

        return {partition: first(partition) for partition in times}

    def poll(self, timeout_ms, max_records):
        with self.topic.lock:
            if self.topic.failures:
                raise self.topic.failures.pop()
            polled = {p: records for p in self.at if (records := list(self._fetch(p)))}
        if not polled:
            time.sleep(min(timeout_ms, 20) / 1000)
        return polled

    def close(self, **how):
        pass

    def _fetch(self, partition):
        for value, timestamp, aborted in self.topic.partitions[partition[1]][self.at[partition] :]:
            if value is not MARKER and not (aborted and self.committed_only):
                place = {**partition._asdict(), "offset": self.at[partition]}
                yield SimpleNamespace(**place, timestamp=timestamp, key=None, value=value)
            self.at[partition] += 1


class RealTopic:
    def __init__(self):
        self.broker = Broker(REAL_BROKER)
        self.admin = AdminClient({"bootstrap.servers": REAL_BROKER})
        self.name = self.broker.topic()

    def recreate(self, values):
        self.admin.delete_topics([self.name])[self.name].result(30)
        wait_until(lambda: self.name not in self.admin.list_topics(timeout=30).topics)
        self.broker.produce(self.broker.topic(name=self.name), values)

    def add_partition(self):
        self.admin.create_partitions([NewPartitions(self.name, 2)])[self.name].result(30)
        wait_until(lambda: len(self.admin.list_topics(timeout=30).topics[self.name].partitions) > 1)

    def write(self, values, partition=0, timestamp_ms=0):
        self.broker.produce(self.name, values, partition=partition, timestamp_ms=timestamp_ms)

    def transact(self, values, abort):
        settings = {"bootstrap.servers": REAL_BROKER, "transactional.id": self.name}
        producer = confluent_kafka.Producer(settings)
        producer.init_transactions(60)
        producer.begin_transaction()
        for value in values:
            producer.produce(self.name, value)
        producer.flush(60)
        (producer.abort_transaction if abort else producer.commit_transaction)(60)

    def reader(self, positions=None, start="earliest"):
        return closing(self.broker.address.open().reader(self.name, positions, start))


@pytest.fixture(params=[ScriptedTopic, pytest.param(RealTopic, marks=needs_real_broker)])
def topic(request):
    return request.param()


def test_a_partition_added_later_is_read_whole_even_from_latest(topic):
    with topic.reader(start="latest") as reader:
        wait_until(lambda: reader.health().state == "ok")

        topic.add_partition()
        topic.write([b"a", b"b"], partition=1)

        assert values(drain(reader, 2)) == [b"a", b"b"]
        assert (reader.positions().offsets, reader.health().notice) == ({0: 0, 1: 2}, "")


def test_a_topic_recreated_longer_while_stopped_is_read_from_its_beginning(topic):
    topic.write([b"old"])
    with topic.reader() as reader:
        drain(reader, 1)
    topic.recreate([b"a", b"b", b"c"])

    with topic.reader(reader.positions()) as reader:
        assert values(drain(reader, 3)) == [b"a", b"b", b"c"]
        assert "not the one read before" in reader.health().notice


def test_a_topic_recreated_longer_under_a_reader_gives_each_message_once(topic):
    topic.write([b"old"])
    with topic.reader() as reader:
        drain(reader, 1)

        topic.recreate([b"a", b"b", b"c"])

        assert values(drain(reader, 3)) == [b"a", b"b", b"c"]


def test_aborted_messages_are_left_out_and_the_gaps_leave_no_lag(topic):
    topic.transact([b"a"], abort=False)
    topic.transact([b"aborted"], abort=True)
    topic.transact([b"b"], abort=False)
    topic.transact([b"aborted"], abort=True)

    with topic.reader() as reader:
        assert values(drain(reader, 2)) == [b"a", b"b"]
        wait_until(lambda: reader.poll(0.1) == [] and reader.positions().offsets == {0: 8})
        assert reader.lag() == 0


def test_start_at_a_time_finds_its_place_in_each_partition(topic):
    now = int(time.time())
    topic.add_partition()
    topic.write([b"old"], 0, (now - 60) * 1000)
    topic.write([b"old"], 1, (now - 60) * 1000)
    topic.write([b"new"], 1, now * 1000)

    with topic.reader(start=datetime.fromtimestamp(now - 30, UTC)) as reader:
        assert values(drain(reader, 1)) == [b"new"]
        assert reader.positions().offsets == {0: 1, 1: 2}


def test_messages_that_replace_truncated_ones_are_read():
    topic = ScriptedTopic()
    topic.write([b"a", b"lost"])
    with topic.reader() as reader:
        drain(reader, 2)

        with topic.lock:
            del topic.partitions[0][1:]
            topic.write([b"b", b"c"])
            divergent = {TopicPartition("rows", 0): OffsetAndMetadata(1, "", -1)}
            topic.failures.append(errors.LogTruncationError(divergent))

        assert values(drain(reader, 2)) == [b"b", b"c"]
        assert "truncated" in reader.health().notice


def test_a_corrupt_batch_is_a_fault_and_is_not_skipped():
    topic = ScriptedTopic()
    topic.write([b"a"])
    topic.failures += [errors.CorruptRecordError("failed crc check")] * 1000

    with topic.reader() as reader:
        wait_until(lambda: reader.health().state == "fault")
        assert "crc" in reader.health().message
        assert (reader.poll(0), reader.lag()) == ([], 1)

        topic.failures.clear()

        assert values(drain(reader, 1)) == [b"a"]
