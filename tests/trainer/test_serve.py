"""`serve` and `demo` as a user runs them."""

import json
import subprocess
import sys
import time

import pytest
import typer
from typer.testing import CliRunner

from paretostream.cli import app
from paretostream.errors import UserError
from paretostream.model.file import loads
from tests.support.kafka import wait_until
from tests.support.service import Service, easy_records, json_lines


def test_same_rows_give_the_same_model_through_train_the_embedded_log_and_kafka(
    serve, broker, tmp_path
):
    # Fields and classes that come late or seldom are where batching could show.
    records = easy_records(2500)
    for record in records[1200::7]:
        record.update({"late": record["x"] / 2, "class": 7, "y": None})
    (tmp_path / "rows.jsonl").write_bytes(json_lines(records))
    train = ["train", tmp_path / "rows.jsonl", "--model", tmp_path / "model.json", "--seed=3"]
    subprocess.run([sys.executable, "-m", "paretostream", *train], check=True)

    embedded = serve(state="embedded", env={"PARETOSTREAM_SEED": "3"})
    assert embedded.http.get("/health/ready").status_code == 503
    embedded.learn(records[:1000])
    embedded.wait_for_rows(1000)
    assert embedded.http.get("/health/ready").status_code == 200
    for start in range(1000, len(records), 333):
        embedded.learn(records[start : start + 333])

    topic = broker.topic()
    broker.produce(topic, [json_lines([record]) for record in records])
    spelt_out = ["--seed=3", "--label=class", "--profile=default", "--objective=balanced"]
    kafka = serve(*broker.arguments, "--topic", topic, *spelt_out, state="kafka")

    digests = {service.wait_for_rows(len(records))["state_digest"] for service in (embedded, kafka)}
    assert len(digests) == 1
    trained = loads((tmp_path / "model.json").read_bytes())
    for service in (embedded, kafka):
        assert loads(service.http.get("/model").content).version == trained.version

    fixed = serve("--model", tmp_path / "model.json")
    assert fixed.http.post("/predict", json={"x": 3}).json()["model_version"] == trained.version


def test_kafka_service_writes_its_named_topics_and_rides_out_an_outage(serve, mock_broker):
    topic, letters, models = (mock_broker.topic() for _ in range(3))
    mock_broker.produce(topic, [json_lines(easy_records(1000)), b"junk"])
    options = ["--topic", topic, "--dead-letter-topic", letters, "--models-topic", models]
    service = serve(*mock_broker.arguments, *options, "--profile=paper", "--increment=10")
    service.wait_for_rows(1000)
    [letter] = wait_until(lambda: mock_broker.messages(letters))
    assert (json.loads(letter.value)["offset"], json.loads(letter.value)["record"]) == (1, "junk")
    champion = service.http.get("/model").content
    wait_until(lambda: [m.value for m in mock_broker.messages(models)][-1:] == [champion])

    mock_broker.down()
    assert service.wait_for(lambda status: status["state"] == "blocked")["log_state"] == "down"
    assert service.http.post("/predict", json={"x": 3}).status_code == 200
    mock_broker.up()
    mock_broker.produce(mock_broker.topic(name=f"{topic}.test"), [json_lines(easy_records(50))])
    assert service.wait_for(lambda status: status["test_avg_dr"])["rows_learned"] == 1000


def test_impossible_dead_letter_topic_is_refused_before_any_record_needs_it(serve, broker):
    options = ["--topic", broker.topic(), "--dead-letter-topic", "dead letters"]
    assert "no topic name" in serve(*broker.arguments, *options, wait=False).refusal()


def test_token_works_without_the_line_end_of_its_secret_and_is_never_shown(serve):
    service = serve("--profile=paper", env={"PARETOSTREAM_TOKEN": "s3cret\n"}, token="s3cret")
    assert "s3cret" not in str(service.status()) + service.log()


def test_events_and_labels_posted_to_the_embedded_log_wait_in_the_join(serve):
    service = serve("--label-wait=1h", "--default-label=0", "--profile=paper")
    service.learn([{"id": 1, "class": "rare"}], "/labels")
    service.learn([{"id": 1, "x": 1}, {"id": 2, "x": 2}])
    status = service.wait_for(lambda s: s["join"]["events_waiting"] == 2 and not s["lag"])
    assert (status["rows_learned"], status["join"]["labels_received"]) == (0, 1)
    assert status["settings"]["label_wait"] == 3600


def test_late_labels_on_kafka_follow_the_messages_timestamps(serve, broker):
    topic, labels = broker.topic(2), broker.topic()
    hour, start = 3_600_000, round(time.time() * 1000) - 5 * 3_600_000
    events = [json_lines([{"id": number, "x": number}]) for number in range(10)]
    broker.produce(topic, events, partition=None, timestamp_ms=start)
    broker.produce(labels, [b'{"ref": 3, "class": 1}'], timestamp_ms=start + hour)
    broker.produce(labels, [b'{"ref": 4, "class": 1}'], timestamp_ms=start + 3 * hour)
    options = [
        "--label-topic",
        labels,
        "--label-id-field=ref",
        "--label-wait=2h",
        "--default-label=0",
    ]
    service = serve(*broker.arguments, "--topic", topic, *options, "--profile=paper")
    assert service.wait_for_rows(10)["class_rows"] == {"0": 9, "1": 1}


def test_demo_learns_shuttle_while_serving_and_leaves_nothing_behind(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    with Service([], tmp_path / "log", command="demo", env={"TMPDIR": str(scratch)}) as demo:
        status = demo.wait_live().wait_for(lambda status: status["test_avg_dr"])
        assert (status["test_rows"], status["rows_learned"] < 43_500) == (14_500, True)
        assert demo.stop() == 0
        assert "WARNING" not in demo.log()
    assert not list(scratch.iterdir())


def test_every_option_of_serve_is_an_environment_variable_of_its_name():
    command = typer.main.get_command(app).commands["serve"]
    prefix = command.context_settings["auto_envvar_prefix"]
    for option in command.params:
        expected = "PARETOSTREAM_" + option.opts[0][2:].upper().replace("-", "_")
        assert (option.envvar or f"{prefix}_{option.name.upper()}") == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--host 0.0.0.0", "--token"),
        ("--token=", "empty"),
        ("--topic t", "need --kafka"),
        ("--kafka 127.0.0.1:1", "needs --topic"),
        ("--replica", "--models-topic"),
        ("--model m.json --replica", "leave out"),
        ("--default-label ok", "--label-wait"),
        ("--label-wait soon", "duration"),
        ("--from yesterday", "--from"),
        ("--kafka 127.0.0.1:1 --topic t --label-wait 1d", "--label-topic"),
        ("--kafka 127.0.0.1:1 --topic t --dead-letter-topic t", "already in use"),
    ],
)
def test_options_that_cannot_work_are_refused_before_anything_starts(arguments, cause):
    error = CliRunner().invoke(app, ["serve", *arguments.split()]).exception
    assert isinstance(error, UserError)
    assert cause in str(error)
