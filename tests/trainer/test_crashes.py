"""Real processes, killed and starved."""

import os
import random
import resource
import signal
from pathlib import Path

import pytest

from paretostream.trainer.checkpoints.store import CheckpointStore
from tests.support.kafka import wait_until
from tests.support.kills import OFTEN, survive
from tests.support.service import easy_records, json_lines
from tests.support.training import digest_of

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs Linux")

SETTINGS = {"profile": "paper", "warmup": 50, "increment": 2.0}
OPTIONS = [f"--{name}={value}" for name, value in SETTINGS.items()]
RECORDS = easy_records(6000)
PARTS = [RECORDS[:2000], RECORDS[2000:4000], RECORDS[4000:]]


def predicts(service):
    return service.http.post("/predict", json={"x": 3}).status_code == 200


def running(pid):
    try:
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_kills_on_the_embedded_log_lose_no_accepted_row_and_change_no_bit(serve):
    def send(service, part):
        service.learn([*part, b"junk"])

    service = survive(lambda: serve(*OPTIONS, *OFTEN), send, PARTS, random.Random(0))
    status = service.wait_for_rows(len(RECORDS))
    assert (status["rows_learned"], status["rows_rejected"]) == (len(RECORDS), len(PARTS))
    assert status["state_digest"] == digest_of(RECORDS, **SETTINGS)


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_kill_on_kafka_learns_every_row_once(serve, broker, partitions):
    topic = broker.topic(partitions)
    broker.produce(topic, [json_lines([record]) for record in RECORDS], partition=None)
    options = [*OPTIONS, *OFTEN, *broker.arguments, "--topic", topic]
    first = serve(*options)
    first.wait_for(lambda status: status["rows_learned"] > 500)
    first.kill()
    status = serve(*options).wait_for_rows(len(RECORDS))
    rare = sum(record["class"] == "rare" for record in RECORDS)
    assert status["class_rows"] == {"rare": rare, "common": len(RECORDS) - rare}
    if partitions == 1:
        assert status["state_digest"] == digest_of(RECORDS, **SETTINGS)


def test_dead_trainer_is_restarted_while_predictions_go_on_and_dies_with_its_parent(serve):
    service = serve(*OPTIONS)
    service.learn(RECORDS[:300])
    before = service.wait_for_rows(300)
    os.kill(service.trainer_pid(), signal.SIGKILL)

    def recovered(status):
        assert predicts(service)
        return status["trainer_restarts"] and status["state"] == "idle"

    assert service.wait_for(recovered)["state_digest"] == before["state_digest"]
    assert "killed by signal 9" in service.log()
    trainer = service.trainer_pid()
    service.process.kill()
    wait_until(lambda: not running(trainer))


def test_sigterm_checkpoints_and_exits_even_within_a_long_message(serve, tmp_path):
    service = serve(
        "--profile=paper", "--warmup=50", "--increment=0.01", "--checkpoint-seconds=999"
    )
    service.learn(RECORDS)
    learned = service.wait_for(lambda status: status["rows_learned"] > 50)["rows_learned"]
    assert service.stop() == 0
    state = CheckpointStore(tmp_path / "state").load().state
    assert learned <= state.report.rows_learned == state.lesson.done < len(RECORDS)


def test_full_disk_keeps_the_last_good_checkpoint_and_goes_on_predicting(serve, tmp_path):
    service = serve(*OPTIONS, *OFTEN)
    store = CheckpointStore(tmp_path / "state")
    service.learn(RECORDS[:300])
    service.wait_for_rows(300)
    wait_until(lambda: store.load().state.report.rows_learned == 300)
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(service.trainer_pid(), resource.RLIMIT_FSIZE, (4096, unlimited))
    service.learn([*RECORDS[300:600], b"junk" * 2000])
    status = service.wait_for(lambda s: s["checkpoint_error"] and s["rows_learned"] == 600)
    assert (status["trainer_restarts"], predicts(service)) == (0, True)
    assert store.load().state.report.rows_learned == 300

    resource.prlimit(service.trainer_pid(), resource.RLIMIT_FSIZE, (unlimited, unlimited))
    service.wait_for(lambda status: status["checkpoint_error"] is None)
    assert store.load().state.report.rows_learned == 600
    assert (tmp_path / "state/dead-letters.jsonl").read_text().count("junk") == 2000


def test_full_disk_under_waiting_events_restarts_the_trainer_and_loses_none(serve, tmp_path):
    service = serve(*OPTIONS, *OFTEN, "--label-id-field=id")
    service.learn(RECORDS[:300])
    service.wait_for_rows(300)
    resource.prlimit(service.trainer_pid(), resource.RLIMIT_FSIZE, (4096, 4096))
    service.learn([{"id": number, "x": number} for number in range(1000)])

    def recovered(status):
        assert predicts(service)
        return status["trainer_restarts"] and status["state"] == "idle"

    status = service.wait_for(recovered)
    assert (status["rows_learned"], status["join"]["events_waiting"]) == (300, 1000)
    assert "Traceback" not in service.log()
    written = [path for path in (tmp_path / "state").iterdir() if path.stat().st_size]
    assert not any(path.stat().st_mode & 0o077 for path in written)


def test_second_process_and_then_a_contradicting_option_are_refused_in_one_line(serve):
    service = serve(*OPTIONS)
    service.learn(RECORDS[:100])
    assert "in use by another" in serve(wait=False).refusal()
    service.wait_for_rows(100)
    service.stop()
    assert "--seed 0, not --seed 5" in serve("--seed=5", wait=False).refusal()
