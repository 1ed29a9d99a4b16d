"""A broker for tests: librdkafka's mock cluster, or the real one in PARETOSTREAM_TEST_KAFKA.

The `broker` fixture gives either, and `mock_broker` a private mock that can be broken.
The mock keeps about 5 MB a partition.
"""

import ctypes
import os
import time
import uuid
from contextlib import closing, contextmanager

import confluent_kafka
import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from paretostream.log.address import LogAddress
from paretostream.log.options import parse_options

REAL_BROKER = os.environ.get("PARETOSTREAM_TEST_KAFKA")
needs_real_broker = pytest.mark.skipif(not REAL_BROKER, reason="set PARETOSTREAM_TEST_KAFKA")

# The protocol's numbers for kinds of request and for errors, as `MockBroker.refuse` takes them.
PRODUCE, FETCH = 0, 1
NOT_LEADER, MESSAGE_TOO_LARGE, TOPIC_AUTHORIZATION_FAILED = 6, 10, 29


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.02)
    return value


def drain(reader, count, seconds=60):
    """Poll until at least `count` messages have come."""
    messages = []
    wait_until(lambda: messages.extend(reader.poll(0.1)) or len(messages) >= count, seconds)
    return messages


def values(messages):
    return [message.value for message in messages]


class Broker:
    """Writes with librdkafka, so that the product is not only checked against itself."""

    def __init__(self, bootstrap, options=()):
        self.bootstrap = bootstrap
        self.address = LogAddress(kafka=bootstrap, options=parse_options(options))
        self.arguments = ["--kafka", bootstrap, *(f"--kafka-option={pair}" for pair in options)]

    def name(self):
        """A topic name that nothing has used."""
        return f"paretostream-test-{uuid.uuid4().hex[:12]}"

    def topic(self, partitions=1, name=None):
        """Create a topic and return its name."""
        name = name or self.name()
        admin = AdminClient({"bootstrap.servers": self.bootstrap})
        admin.create_topics([NewTopic(name, partitions)])[name].result(30)
        return name

    def produce(self, topic, values, keys=None, partition=0, timestamp_ms=0, **settings):
        """A partition of None spreads the values over all partitions in turn."""
        producer = confluent_kafka.Producer(
            {"bootstrap.servers": self.bootstrap, "enable.idempotence": True, "log_level": 2}
            | {"compression.type": "zstd", "queue.buffering.max.messages": 0}
            | {name.replace("_", "."): value for name, value in settings.items()}
        )
        count = len(producer.list_topics(topic, 30).topics[topic].partitions)
        outcomes = []
        for index, value in enumerate(values):
            producer.produce(
                topic,
                value,
                keys[index] if keys else None,
                partition=index % count if partition is None else partition,
                timestamp=timestamp_ms,
                on_delivery=lambda error, _: outcomes.append(error),
            )
        assert producer.flush(60) == 0
        assert not any(outcomes)

    def messages(self, topic):
        """All that the topic holds now."""
        with closing(self.address.open().reader(topic, None)) as reader:
            messages = []

            def read_all():
                messages.extend(reader.poll(0.1))
                state = reader.health().state
                return state == "missing" or (state == "ok" and reader.lag() == 0)

            wait_until(read_all)
            return messages


class MockBroker(Broker):
    """Driven through librdkafka's C interface, rdkafka_mock.h, which the Python one leaves out."""

    def __init__(self):
        self._library = ctypes.CDLL(confluent_kafka.cimpl.__file__)
        for name in "conf_new", "new", "mock_cluster_new":
            getattr(self._library, f"rd_kafka_{name}").restype = ctypes.c_void_p
        self._library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(self._library.rd_kafka_conf_new())
        self._library.rd_kafka_conf_set(settings, b"log_level", b"2", None, ctypes.c_size_t(0))
        self._handle = ctypes.c_void_p(
            self._library.rd_kafka_new(0, settings, None, ctypes.c_size_t(0))
        )
        self._cluster = ctypes.c_void_p(self._library.rd_kafka_mock_cluster_new(self._handle, 1))
        self._call("group_initial_rebalance_delay_ms", 0)
        super().__init__(self._call("cluster_bootstraps").decode(), ["api_version=2.3"])

    def topic(self, partitions=1, name=None):
        name = name or self.name()
        assert self._call("topic_create", name.encode(), partitions, 1) == 0
        return name

    def delete(self, topic):
        assert self._call("topic_delete", topic.encode()) == 0

    def expire(self, topic, before, partition=0):
        offset = ctypes.c_int64(before)
        assert self._call("partition_delete_records", topic.encode(), partition, offset) == 0

    def refuse(self, api_key, *error_codes):
        """Answer the next requests of this kind with these errors, and later ones as usual."""
        self._call("clear_request_errors", ctypes.c_int16(api_key))
        codes = (ctypes.c_int * len(error_codes))(*error_codes)
        count = ctypes.c_size_t(len(codes))
        self._call("push_request_errors_array", ctypes.c_int16(api_key), count, codes)

    def fail_topic(self, topic, error_code):
        """Answer questions about the topic with this error, until it is set to 0."""
        self._call("topic_set_error", topic.encode(), error_code)

    @contextmanager
    def recording(self):
        """A set that, after the block, holds the API key of every request made in it."""
        api_keys, count = set(), ctypes.c_size_t()
        self._call("start_request_tracking")
        yield api_keys
        self._library.rd_kafka_mock_get_requests.restype = ctypes.POINTER(ctypes.c_void_p)
        self._library.rd_kafka_mock_request_api_key.restype = ctypes.c_int16
        requests = self._call("get_requests", ctypes.byref(count))
        for request in requests[: count.value]:
            api_keys.add(self._library.rd_kafka_mock_request_api_key(ctypes.c_void_p(request)))

    def advertise(self, port):
        """Send clients to this loopback port, where a test's gateway listens."""
        self._call("broker_set_host_port", 1, b"127.0.0.1", port)

    def down(self):
        """Drop every connection and refuse new ones. The data stays."""
        assert self._call("broker_set_down", 1) == 0

    def up(self):
        assert self._call("broker_set_up", 1) == 0

    def close(self):
        self._call("cluster_destroy")
        self._library.rd_kafka_destroy(self._handle)

    def _call(self, name, *arguments):
        return getattr(self._library, f"rd_kafka_mock_{name}")(self._cluster, *arguments)


@pytest.fixture
def mock_broker():
    with closing(MockBroker()) as mock:
        yield mock


@pytest.fixture
def broker():
    if REAL_BROKER:
        yield Broker(REAL_BROKER)
    else:
        with closing(MockBroker()) as mock:
            yield mock
