"""Kafka in: `serve` beside a loop that feeds River's tuned forest, `score` beside parsing alone.

Both sides read the same full topic of librdkafka's mock broker with kafka-python. Our process is
started, then frozen while the topic is filled, so that neither start-up nor producing is timed. Its
progress is the rows that /status counts, or those behind the group's committed offsets. A peer's
clock starts at its first message, and stops at the last row or after PEER_SECONDS. Ours always runs
to the last row, since /status may be two seconds old until then.
"""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import confluent_kafka
import msgspec
from kafka import KafkaConsumer

from benchmarks.speed.http import WIDE, generate, json_lines
from benchmarks.speed.http_servers import PARETOSTREAM, Server
from benchmarks.speed.row import Row
from paretostream_producer.datasets import BUNDLED_SHUTTLE, bundled_lines
from paretostream_producer.replay import Replay
from tests.support.kafka import MockBroker, wait_until
from tests.support.service import Service

PEER_SECONDS = 4
# The mock keeps about 5 MB of each partition.
PARTITIONS = 8
BATCHED = 500


class Case(NamedTuple):
    name: str
    lines: list[bytes]
    rows: int
    rows_a_message: int

    def __str__(self) -> str:
        return f"{self.name}, {self.rows:,} rows, {self.rows_a_message} a message"

    def messages(self) -> list[bytes]:
        rows, size = list(islice(cycle(self.lines), self.rows)), self.rows_a_message
        return [b"\n".join(rows[at : at + size]) for at in range(0, self.rows, size)]


def measure() -> Iterator[Row]:
    with closing(Replay(bundled_lines(BUNDLED_SHUTTLE.train), shuffle=True)) as replay:
        shuttle = [replay.lines(row, 1)[0] for row in range(len(replay))]
    wide = json_lines(*generate(WIDE, 20_000)).encode().split(b"\n")
    cases = [
        Case("Shuttle", shuttle, 43_500, 1),
        Case("Shuttle", shuttle, 435_000, 1),
        Case("Shuttle", shuttle, 1_000_000, BATCHED),
        Case(str(WIDE), wide, 100_000, 1),
        Case(str(WIDE), wide, 100_000, BATCHED),
    ]
    for case in cases:
        with closing(MockBroker()) as broker, tempfile.TemporaryDirectory() as state:
            topic, models = broker.topic(PARTITIONS), broker.topic()
            ours, peak = train(broker, topic, models, case, Path(state))
            peer = consume(broker, topic, case, forest(case))
            target = 2 if case.rows_a_message == 1 else 5
            name = "kafka-python into River's tuned ARF"
            yield Row("Kafka to trained model", str(case), ours, peer, name, "rows/s", target, peak)

            ours, peak = score(broker, models, case)
            peer = consume(broker, topic, case, msgspec.json.Decoder().decode_lines)
            name = "kafka-python and msgspec, parsing only"
            yield Row("`score`", str(case), ours, peer, name, "rows/s", 0.5, peak)


def rate(pid: int, fill: Callable[[], None], progress: Callable[[], int], rows: int) -> float:
    os.killpg(pid, signal.SIGSTOP)
    fill()
    os.killpg(pid, signal.SIGCONT)
    start = time.perf_counter()
    wait_until(lambda: progress() >= rows)
    return rows / (time.perf_counter() - start)


def train(broker: MockBroker, topic: str, models: str, case: Case, state: Path) -> tuple:
    arguments = [*broker.arguments, "--topic", topic, "--models-topic", models]
    messages = case.messages()
    with Service([*arguments, "--state-dir", state / "state"], state / "log") as service:
        service.wait_live().wait_for(lambda status: status["state"] == "idle")
        speed = rate(
            service.process.pid,
            lambda: broker.produce(topic, messages, partition=None),
            lambda: service.status()["rows_learned"],
            case.rows,
        )
        peak = Server("", service.trainer_pid()).peak_mb()
        service.stop()
    return speed, peak


def score(broker: MockBroker, models: str, case: Case) -> tuple:
    source, target, group = broker.topic(PARTITIONS), broker.topic(PARTITIONS), broker.name()
    command = [*PARETOSTREAM, "score", *broker.arguments, "--models-topic", models]
    command += ["--input", source, "--output", target, "--group", group]
    monitor = confluent_kafka.Consumer({"bootstrap.servers": broker.bootstrap, "group.id": group})
    partitions = [confluent_kafka.TopicPartition(source, n) for n in range(PARTITIONS)]
    messages = case.messages()

    def committed() -> int:
        return sum(max(0, partition.offset) for partition in monitor.committed(partitions, 30))

    with (
        closing(monitor),
        subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as worker,
    ):
        try:
            broker.produce(source, messages[:1])
            wait_until(committed, 300)
            speed = rate(
                worker.pid,
                lambda: broker.produce(source, messages, partition=None),
                lambda: (committed() - 1) * case.rows_a_message,
                case.rows,
            )
            return speed, Server("", worker.pid).peak_mb()
        finally:
            worker.kill()


def forest(case: Case) -> Callable[[bytes], None]:
    from benchmarks.peers import tuned_arf

    model = tuned_arf(sorted({json.loads(line)["class"] for line in case.lines}), 0)
    decoder = msgspec.json.Decoder()
    first = decoder.decode(case.lines[0])
    texts = [name for name, value in first.items() if isinstance(value, str) and name != "class"]

    def learn(message: bytes) -> None:
        for record in decoder.decode_lines(message):
            label = record.pop("class")
            for name in texts:
                record[f"{name}={record.pop(name)}"] = 1
            model.learn_one(record, label)

    return learn


def consume(broker: MockBroker, topic: str, case: Case, take: Callable[[bytes], object]) -> float:
    """Rows a second through the plain loop that a user would write."""
    settings = {"auto_offset_reset": "earliest", **broker.address.options}
    with KafkaConsumer(topic, bootstrap_servers=broker.bootstrap, **settings) as consumer:
        rows, start = 0, 0.0
        for message in consumer:
            start = start or time.perf_counter()
            take(message.value)
            rows += case.rows_a_message
            seconds = time.perf_counter() - start
            if rows >= case.rows or seconds > PEER_SECONDS:
                break
    return rows / seconds
