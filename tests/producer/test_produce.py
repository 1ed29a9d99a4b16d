"""The command, into Kafka and into a service."""

import json
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from paretostream.log.embedded.log import EmbeddedLog
from paretostream.records.shuffle import permutation
from tests.support.api import Source, serving
from tests.support.kafka import PRODUCE, TOPIC_AUTHORIZATION_FAILED, drain, wait_until

COMMAND = [sys.executable, "-m", "paretostream", "produce"]
ROWS = 2_000


def produce(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=False)


def records(messages):
    return [json.loads(line) for message in messages for line in message.value.split(b"\n")]


@pytest.fixture
def rows_file(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("n,class\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(ROWS)))
    return path


@pytest.fixture
def service(tmp_path):
    log = EmbeddedLog(tmp_path / "log.sqlite")

    def messages(suffix=""):
        with closing(log.reader(f"rows{suffix}", None)) as reader:
            return drain(reader, reader.lag())

    with closing(log.writer()) as writer, serving(Source(), writer, token="s3cret" * 4) as client:
        arguments = ["--url", str(client.base_url), "--token", "s3cret" * 4 + "\n"]
        yield SimpleNamespace(arguments=arguments, messages=messages)


@pytest.fixture
def kafka(broker):
    topic = broker.name()
    return SimpleNamespace(
        arguments=[*broker.arguments, "--topic", topic],
        messages=lambda suffix="": broker.messages(topic + suffix),
    )


@pytest.fixture(params=["kafka", "service"])
def destination(request):
    return request.getfixturevalue(request.param)


def test_killed_and_run_again_it_sends_every_row_once_and_in_order(destination, rows_file):
    arguments = [rows_file, "--test", rows_file, "--seed", "4", *destination.arguments]
    with subprocess.Popen([*COMMAND, *arguments, "--rate", "20"]) as slow:
        try:
            wait_until(destination.messages)
        finally:
            slow.kill()

    resumed, repeated = produce(*arguments), produce(*arguments)

    assert (resumed.returncode, repeated.returncode) == (0, 0)
    assert "Sent 0 training rows" in repeated.stderr
    assert [int(r["n"]) for r in records(destination.messages())] == permutation(ROWS, 4).tolist()
    assert [int(r["n"]) for r in records(destination.messages(".test"))] == list(range(ROWS))


def test_test_rows_come_first_and_get_no_noise(kafka, rows_file):
    produce(rows_file, "--test", rows_file, "--no-shuffle", "--noise", "1", *kafka.arguments)

    training, test = kafka.messages(), kafka.messages(".test")

    assert [record["class"] for record in records(test)] == ["a", "b"] * (ROWS // 2)
    assert [record["class"] for record in records(training)] == ["b", "a"] * (ROWS // 2)
    assert test[-1].timestamp_ms <= training[0].timestamp_ms
    assert {message.partition for message in training} == {0}


def test_categorical_takes_its_fields_as_train_does(service, tmp_path):
    path = tmp_path / "codes.csv"
    path.write_text('a,b,c,class\n"1,200","1,200","1,200",x\n')

    result = produce(path, "--categorical", "a, b", "--categorical", "c", *service.arguments)

    assert result.returncode == 0, result.stderr
    assert records(service.messages()) == [{"a": "1,200", "b": "1,200", "c": "1,200", "class": "x"}]


def test_shuttle_needs_no_download(service):
    result = produce("shuttle", *service.arguments)

    assert (result.returncode, result.stdout) == (0, "")
    assert [len(records(service.messages(part))) for part in ("", ".test")] == [43_500, 14_500]


def test_a_refused_send_fails_the_command_with_the_cause(mock_broker, rows_file):
    mock_broker.refuse(PRODUCE, TOPIC_AUTHORIZATION_FAILED)

    result = produce(rows_file, *mock_broker.arguments, "--topic", "rows")

    assert result.returncode == 1
    assert "TopicAuthorizationFailed" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (["--token", "wrong"], "answered 401"),
        (["--test", "absent.csv"], "absent.csv"),
        (["--url", "localhost"], "--url takes"),
        (["--url", ""], "either --kafka with --topic, or --url"),
    ],
)
def test_a_mistake_gets_one_line_and_sends_nothing(service, rows_file, change, cause):
    result = produce(rows_file, *service.arguments, *change)

    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert cause in line
    assert service.messages() == service.messages(".test") == []
