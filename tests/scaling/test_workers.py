"""At least once: whatever happens to a worker, no input lacks an output."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager

import pytest

from paretostream.log.kafka.clients import Clients
from paretostream.log.kafka.relay import Relay
from paretostream.model.file import dumps
from tests.support.api import fraud_model
from tests.support.kafka import MESSAGE_TOO_LARGE, PRODUCE, REAL_BROKER, drain, wait_until

# A real broker allows no shorter session.
QUICK = {"session_timeout_ms": 6000 if REAL_BROKER else 2500, "heartbeat_interval_ms": 300}


def echo(messages):
    return [(message, message.value) for message in messages]


@contextmanager
def relaying(broker, source, target, transform=echo, **options):
    clients = Clients(broker.bootstrap, {**broker.address.options, **QUICK, **options})
    relay, stop = Relay(clients, target, source, target), threading.Event()
    thread = threading.Thread(target=relay.run, args=(transform, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(60)


def outputs(broker, topic, count):
    with closing(broker.address.open().reader(topic, None)) as reader:
        return [message.value for message in drain(reader, count)]


def test_inputs_held_by_a_worker_that_hangs_are_taken_over(broker):
    source, target = broker.topic(), broker.topic()
    broker.produce(source, [b"a", b"b"])
    holding, release = threading.Event(), threading.Event()

    def hang(messages):
        holding.set()
        release.wait()
        return []

    limit = {"max_poll_interval_ms": QUICK["session_timeout_ms"]}
    with relaying(broker, source, target, hang, **limit), ExitStack() as stack:
        stack.callback(release.set)
        assert holding.wait(60)
        with relaying(broker, source, target):
            assert outputs(broker, target, 2) == [b"a", b"b"]


def test_inputs_whose_outputs_the_broker_refused_are_scored_again(mock_broker):
    source, target = mock_broker.topic(), mock_broker.topic()
    mock_broker.produce(source, [b"a", b"b"])
    mock_broker.refuse(PRODUCE, MESSAGE_TOO_LARGE)

    with relaying(mock_broker, source, target):
        assert outputs(mock_broker, target, 2) == [b"a", b"b"]


def test_a_worker_waits_for_its_input_topic_and_outlasts_an_outage(mock_broker, caplog):
    source, target = mock_broker.name(), mock_broker.topic()
    with relaying(mock_broker, source, target):
        wait_until(lambda: "does not exist" in caplog.text)
        mock_broker.produce(mock_broker.topic(name=source), [b"a"])
        outputs(mock_broker, target, 1)

        mock_broker.down()
        wait_until(lambda: mock_broker.bootstrap in caplog.text)
        mock_broker.up()
        mock_broker.produce(source, [b"b"])

        wait_until(lambda: b"b" in outputs(mock_broker, target, 1))


def test_a_restarted_worker_repeats_nothing_and_says_what_expired(mock_broker, caplog):
    source, target = mock_broker.topic(), mock_broker.topic()
    mock_broker.produce(source, [b"a"])
    with relaying(mock_broker, source, target):
        outputs(mock_broker, target, 1)
    mock_broker.produce(source, [b"expired", b"b"])
    mock_broker.expire(source, before=2)

    with relaying(mock_broker, source, target):
        assert outputs(mock_broker, target, 2) == [b"a", b"b"]
    assert "offset 1 of topic" in caplog.text


class Workers:
    """`paretostream score` processes on a topic of two partitions."""

    def __init__(self, broker, stack):
        self.broker, self.stack, self.model = broker, stack, fraud_model()
        self.models, self.source, self.target = broker.topic(), broker.topic(2), broker.topic(2)
        broker.produce(self.models, [dumps(self.model)])
        self.reader = stack.enter_context(closing(broker.address.open().reader(self.target, None)))
        self.sent, self.answers = 0, {}

    def start(self):
        command = [sys.executable, "-m", "paretostream", "score", *self.broker.arguments]
        command += ["--models-topic", self.models, "--input", self.source, "--output", self.target]
        command += [f"--kafka-option={name}={value}" for name, value in QUICK.items()]
        worker = self.stack.enter_context(subprocess.Popen(command))
        self.stack.callback(worker.kill)
        return worker

    def send(self, count):
        ids = range(self.sent, self.sent + count)
        records = [b'{"id":%d,"amount":%d}' % (n, n % 200) for n in ids]
        self.broker.produce(self.source, records, [b"key %d" % n for n in ids], partition=None)
        self.sent += count

    def collect(self):
        for message in self.reader.poll(0.05):
            self.answers[message.key] = json.loads(message.value)
        return len(self.answers)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_no_input_lacks_an_output_when_a_worker_is_killed_or_frozen_midway(broker, blow):
    with ExitStack() as stack:
        workers = Workers(broker, stack)
        victim = workers.start()
        workers.send(20_000)
        wait_until(workers.collect, 180)

        victim.send_signal(blow)
        survivor = workers.start()
        workers.send(100)
        wait_until(lambda: workers.collect() == workers.sent, 120)

        survivor.terminate()
        assert survivor.wait(30) == 0

    for n in range(workers.sent):
        answer = workers.answers[b"key %d" % n]
        assert (answer["id"], answer["model_version"]) == (n, workers.model.version)
        assert answer["label"] == ("fraud" if n % 200 > 100 else "ok")
