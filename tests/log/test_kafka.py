"""The traps that librdkafka's mock broker can set."""

import os
import threading
from contextlib import closing

import confluent_kafka
import pytest

from paretostream.log.address import LogAddress
from paretostream.log.base import LogError, Positions
from tests.support.kafka import (
    FETCH,
    MESSAGE_TOO_LARGE,
    NOT_LEADER,
    PRODUCE,
    TOPIC_AUTHORIZATION_FAILED,
    drain,
    values,
    wait_until,
)


def reading(broker, topic, positions=None, start="earliest", **options):
    address = LogAddress(broker.bootstrap, {**broker.address.options, **options})
    return closing(address.open().reader(topic, positions, start))


def becomes(reader, state):
    return wait_until(lambda: (health := reader.health()).state == state and health)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_compressed_messages_and_tombstones_are_read(broker, codec):
    topic, sent = broker.topic(), [b"row " * 100, None, b"row " * 200]
    broker.produce(topic, sent, keys=[b"k"] * 3, compression_type=codec)

    assert values(broker.messages(topic)) == sent


def test_every_partition_is_read_once_across_a_restart(broker):
    topic, sent = broker.topic(partitions=3), [b"%05d" % n for n in range(12_000)]
    broker.produce(topic, sent, partition=None)

    with reading(broker, topic) as reader:
        first = drain(reader, 1)
        positions = reader.positions()
    with reading(broker, topic, positions) as reader:
        rest = drain(reader, len(sent) - len(first))

    assert rest
    assert sorted(values(first + rest)) == sent


def test_a_message_larger_than_a_fetch_is_read(broker):
    topic, large = broker.topic(), os.urandom(300_000)
    broker.produce(topic, [large, b"next"])

    with reading(broker, topic, max_partition_fetch_bytes=1000, fetch_max_bytes=1000) as reader:
        assert values(drain(reader, 2)) == [large, b"next"]


def test_a_missing_topic_is_not_created_and_is_read_whole_once_it_appears(broker):
    topic = broker.name()

    with reading(broker, topic, start="latest") as reader:
        assert topic in becomes(reader, "missing").message
        broker.produce(broker.topic(name=topic), [b"first"])

        assert values(drain(reader, 1)) == [b"first"]


def test_a_topic_deleted_under_a_reader_stays_deleted(mock_broker):
    topic = mock_broker.topic()
    with reading(mock_broker, topic, metadata_max_age_ms=50) as reader:
        becomes(reader, "ok")

        mock_broker.delete(topic)

        becomes(reader, "missing")
    observer = confluent_kafka.Producer({"bootstrap.servers": mock_broker.bootstrap})
    assert topic not in observer.list_topics(timeout=30).topics


def test_a_broker_that_is_down_at_the_start_is_waited_for_without_leaking(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a"])
    mock_broker.down()
    earlier, seen = set(threading.enumerate()), set()

    def third_attempt():
        seen.update(t for t in threading.enumerate() if t.name.startswith("kafka-io"))
        return len(seen - earlier) >= 3

    with reading(mock_broker, topic, bootstrap_timeout_ms=200) as reader:
        wait_until(third_attempt)
        assert sum(thread.is_alive() for thread in seen - earlier) <= 1
        assert (reader.poll(0), reader.health().state) == ([], "down")
        assert mock_broker.bootstrap in reader.health().message

        mock_broker.up()

        assert values(drain(reader, 1)) == [b"a"]


def test_an_outage_midway_looks_unlike_an_idle_topic_and_loses_nothing(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a"])
    with reading(mock_broker, topic) as reader:
        drain(reader, 1)

        mock_broker.down()
        becomes(reader, "down")
        mock_broker.up()
        mock_broker.produce(topic, [b"b"])

        assert values(drain(reader, 1)) == [b"b"]
        assert reader.health().state == "ok"


def test_expired_offsets_are_counted_and_reading_goes_on(mock_broker, caplog):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a", b"b", b"c", b"d"])
    mock_broker.expire(topic, before=3)

    with reading(mock_broker, topic, Positions({0: 1})) as reader:
        assert values(drain(reader, 1)) == [b"d"]
        assert reader.health().skipped == 2
    assert "2 messages" in caplog.text


def test_messages_that_expire_under_a_slow_reader_are_counted(mock_broker):
    topic, sent = mock_broker.topic(), 200
    mock_broker.produce(topic, [bytes(500_000)] * sent)

    with reading(mock_broker, topic, max_partition_fetch_bytes=1) as reader:
        wait_until(reader.lag)
        mock_broker.expire(topic, before=sent - 1)
        offsets = []
        wait_until(
            lambda: offsets.extend(m.offset for m in reader.poll(0.1)) or sent - 1 in offsets
        )

        assert 0 < reader.health().skipped == sent - len(offsets)


def test_a_topic_recreated_shorter_is_read_from_its_beginning_without_ids(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"new"])

    with reading(mock_broker, topic, Positions({0: 5})) as reader:
        assert values(drain(reader, 1)) == [b"new"]
        assert "not the one read before" in reader.health().notice


def test_a_forbidden_topic_is_a_fault_until_it_is_allowed(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a"])
    mock_broker.fail_topic(topic, TOPIC_AUTHORIZATION_FAILED)

    with reading(mock_broker, topic) as reader:
        assert "TopicAuthorizationFailed" in becomes(reader, "fault").message
        mock_broker.fail_topic(topic, 0)
        assert values(drain(reader, 1)) == [b"a"]


def test_fetches_that_the_client_quietly_retries_are_a_fault(mock_broker, monkeypatch):
    monkeypatch.setattr("paretostream.log.kafka.pump.STALL_SECONDS", 0.5)
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a"])
    mock_broker.refuse(FETCH, *[NOT_LEADER] * 100_000)

    with reading(mock_broker, topic) as reader:
        assert "the broker sends none" in becomes(reader, "fault").message
        mock_broker.refuse(FETCH)
        assert values(drain(reader, 1)) == [b"a"]


def test_offsets_are_committed_to_a_group_that_the_user_names(broker):
    topic, group = broker.topic(), broker.name()
    broker.produce(topic, [b"a", b"b"])
    settings = {"bootstrap.servers": broker.bootstrap, "group.id": group}
    partitions = [confluent_kafka.TopicPartition(topic, 0)]

    with (
        reading(broker, topic, group_id=group) as reader,
        closing(confluent_kafka.Consumer(settings)) as monitor,
    ):
        drain(reader, 2)
        reader.commit(reader.positions())

        assert wait_until(lambda: monitor.committed(partitions, 30)[0].offset == 2)


def test_a_reader_sends_only_requests_that_read(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"a"])
    list_offsets, metadata, api_versions = 2, 3, 18

    with mock_broker.recording() as api_keys, reading(mock_broker, topic) as reader:
        drain(reader, 1)
        reader.commit(reader.positions())
        mock_broker.expire(topic, before=1)
        mock_broker.delete(topic)
        becomes(reader, "missing")

    assert api_keys == {FETCH, list_offsets, metadata, api_versions}


def test_an_oversized_message_is_refused_and_the_writer_goes_on(broker):
    topic = broker.topic()
    with closing(broker.address.open().writer()) as writer:
        with pytest.raises(LogError, match="MessageSizeTooLarge"):
            writer.send(topic, [bytes(2 << 20)])
        writer.send(topic, [b"small"])
        writer.flush()

    assert values(broker.messages(topic)) == [b"small"]


def test_a_send_that_the_broker_refuses_fails_the_flush_and_the_writer_goes_on(mock_broker):
    topic = mock_broker.topic()
    mock_broker.refuse(PRODUCE, MESSAGE_TOO_LARGE)
    with closing(mock_broker.address.open().writer()) as writer:
        writer.send(topic, [b"refused"])
        with pytest.raises(LogError, match="MessageSizeTooLarge"):
            writer.flush()
        writer.send(topic, [b"taken"])
        writer.flush()

    assert values(mock_broker.messages(topic)) == [b"taken"]


def test_sends_in_an_outage_fail_before_they_pile_up(mock_broker):
    topic = mock_broker.topic()
    options = {"api_version": (2, 3), "request_timeout_ms": 700, "delivery_timeout_ms": 1000}
    with closing(LogAddress(mock_broker.bootstrap, options).open().writer()) as writer:
        writer.ensure(topic)
        mock_broker.down()

        with pytest.raises(LogError, match=mock_broker.bootstrap):
            writer.send(topic, [bytes(500_000)] * 100)


@pytest.mark.parametrize("name", ["", "..", "a b", "x" * 250])
def test_an_impossible_topic_name_is_refused_at_once(mock_broker, name):
    with pytest.raises(LogError, match="no topic name"):
        mock_broker.address.open().reader(name, None)
