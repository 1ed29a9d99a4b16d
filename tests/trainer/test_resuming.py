import random
import re

import pytest

from paretostream.errors import UserError
from tests.support.service import easy_records, json_lines
from tests.support.training import QUICK, MemoryLog, Training, digest_of


def checkpoints(directory):
    return sorted(directory.glob("checkpoint-*"))


@pytest.fixture
def saved_thrice(tmp_path):
    """A log of 900 records, and a checkpoint after every 300."""
    log, records = MemoryLog(), easy_records(900)
    with Training(tmp_path, log, seed=0, ignore=()) as training:
        for start in (0, 300, 600):
            log.send("rows", records[start : start + 300])
            training.catch_up()
            training.save()
    return log, records


@pytest.mark.parametrize("settings", [QUICK, {**QUICK, "profile": "default"}])
def test_crashes_at_any_step_even_within_a_message_change_nothing(tmp_path, settings):
    log, records, chance = MemoryLog(poll_size=2), easy_records(6000), random.Random(0)
    log.send("rows", [json_lines(records[at : at + 1000]) for at in range(0, 6000, 1000)])
    log.send("rows.test", easy_records(300, seed=1))
    working, saved_rows = True, set()
    while working:
        with Training(tmp_path, log, **settings) as training:
            for _ in range(chance.randint(1, 4)):
                working = training.trainer.step()
                if chance.random() < 0.6:
                    training.save()
                    saved_rows.add(training.report().rows_learned)
            report = training.report()
    assert any(rows % 1000 for rows in saved_rows)
    assert (report.state_digest, report.test_rows) == (digest_of(records, **settings), 300)


def test_log_is_trimmed_behind_the_older_of_two_checkpoints(tmp_path, saved_thrice):
    log, _ = saved_thrice
    assert len(checkpoints(tmp_path)) == 2
    assert log.topics["rows"][0].count(None) == 600


def test_idle_state_is_saved_twice_and_then_no_more(tmp_path):
    log = MemoryLog()
    log.send("rows", easy_records(100))
    with Training(tmp_path, log) as training:
        training.catch_up()
        training.checkpointer._seconds = 1e-9
        for _ in range(5):
            training.checkpointer.save_if_due(1, training.reporter.checkpoint)
    assert log.topics["rows"][0] == [None] * 100
    assert checkpoints(tmp_path)[-1].name.endswith("03")


@pytest.mark.parametrize("damage", [lambda b: b[:-100], lambda b: b"", lambda b: b[::-1]])
def test_torn_checkpoint_falls_back_to_the_previous_one_loudly(
    tmp_path, saved_thrice, damage, caplog
):
    log, records = saved_thrice
    previous, newest = checkpoints(tmp_path)
    newest.write_bytes(damage(newest.read_bytes()))
    with Training(tmp_path, log) as training:
        report = training.catch_up()
        training.save()
    assert report.state_digest == digest_of(records)
    assert newest.name in report.warnings[0]
    assert "fell back" in caplog.text
    assert previous.exists()
    assert not newest.exists()


def test_with_every_checkpoint_corrupt_the_start_is_refused(tmp_path, saved_thrice):
    for path in checkpoints(tmp_path):
        path.write_bytes(b"x")
    with pytest.raises(UserError, match="no earlier checkpoint is whole"):
        Training(tmp_path, saved_thrice[0])
    assert len(checkpoints(tmp_path)) == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"seed": 1}, "--seed 0, not --seed 1"),
        ({"pareto": False}, "--pareto, not --no-pareto"),
        ({"label": "y"}, "--label class, not --label y"),
        ({"ignore": ("a", "b")}, "no --ignore, not --ignore a,b"),
        ({"topic": "orders"}, "no --topic, not --topic orders"),
        ({"start": "latest"}, "--from earliest, not --from latest"),
        ({"label_wait": 5.0}, "--label-wait"),
    ],
)
def test_option_that_contradicts_the_state_is_refused_by_name(
    tmp_path, saved_thrice, options, named
):
    with pytest.raises(UserError, match=re.escape(named)):
        Training(tmp_path, saved_thrice[0], **options)


def test_option_left_out_follows_the_state(tmp_path):
    log = MemoryLog()
    log.send("rows", easy_records(100, label="outcome"))
    with Training(tmp_path, log, seed=7, label="outcome") as training:
        training.catch_up()
        training.save()
    log.send("rows", easy_records(100, label="outcome"))
    with Training(tmp_path, log) as training:
        report = training.catch_up()
    assert (report.settings["seed"], report.rows_learned) == (7, 200)


def test_label_topic_that_only_the_state_names_is_not_written_to(tmp_path):
    log = MemoryLog()
    log.send("rows", easy_records(300))
    with Training(tmp_path, log, topic="rows", label_topic="verdicts") as training:
        training.catch_up()
        training.save()
    with pytest.raises(UserError, match="--models-topic verdicts is already in use"):
        Training(tmp_path, log, topic="rows", models_topic="verdicts")


def test_from_latest_means_the_same_place_after_a_crash(tmp_path):
    log, records = MemoryLog(), easy_records(200)
    log.send("rows", records[:80])
    with Training(tmp_path, log, start="latest"):
        log.send("rows", records[80:])
    with Training(tmp_path, log, start="latest") as training:
        assert training.catch_up().state_digest == digest_of(records[80:])
