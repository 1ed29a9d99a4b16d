import random

import pytest

from paretostream.errors import UserError
from paretostream.log.base import Health
from paretostream.trainer.reading.join import join, pairing, spool
from paretostream.trainer.reporting.report import JoinCounts
from tests.support.service import easy_records
from tests.support.training import MemoryLog, Training, digest_of

SECOND = 1000
WAITING = {"label_id_field": "ref", "label_wait": 100.0, "default_label": "common"}
AT_ONCE = {"label_id_field": "ref"}


def event(log, number, second, partition=0, **fields):
    log.send("rows", [{"id": number, "x": number, **fields}], second * SECOND, partition)


def label(log, number, value, second):
    log.send("rows.labels", [{"ref": number, "class": value}], second * SECOND)


def rows(*labels_by_number):
    return [{"x": number, "class": value} for number, value in labels_by_number]


def stream(log, records, labelled, partitions=1):
    """An event a second, and labels for some classes from 20 s before it to 90 s after."""
    chance, labels = random.Random(0), []
    for number, record in enumerate(records):
        features = {name: value for name, value in record.items() if name != "class"}
        event(log, number, 100 + number, number % partitions, **features)
        if record["class"] in labelled:
            labels.append((100 + number + chance.randint(-20, 90), number, record["class"]))
    for second, number, value in sorted(labels):
        label(log, number, value, second)
    return len(labels)


def test_late_positives_and_defaulted_negatives_teach_what_labels_at_once_would(tmp_path):
    log, records = MemoryLog(), easy_records(2000)
    positives = stream(log, records, ["rare"])
    event(log, "last", 9000)
    with Training(tmp_path, log, **WAITING) as training:
        report = training.catch_up()
    assert (report.state_digest, report.lag) == (digest_of(records), 0)
    assert report.join == JoinCounts(
        events_waiting=1,
        events_labelled=positives,
        events_defaulted=2000 - positives,
        labels_received=positives,
    )


def test_only_log_time_ends_a_wait_and_an_early_label_does_not_hurry_its_event(tmp_path):
    log = MemoryLog()
    event(log, 1, 10)
    event(log, 2, 20)
    label(log, 2, "rare", 21)
    with Training(tmp_path, log, **WAITING) as training:
        assert training.catch_up().rows_learned == 0
        event(log, 3, 119)
        assert training.catch_up().state_digest == digest_of(rows((1, "common")))
        event(log, 4, 120)
        assert training.catch_up().state_digest == digest_of(rows((1, "common"), (2, "rare")))


def test_within_a_wait_the_last_label_wins_and_later_or_stray_ones_are_counted(tmp_path):
    log = MemoryLog()
    for number in (1, 2, 3):
        event(log, number, 10)
    event(log, 4, 10, **{"class": "own"})
    label(log, "1", "rare", 5)
    label(log, 1, "rare", 20)
    label(log, 2, "rare", 30)
    label(log, 2, "common", 110)
    label(log, 3, "rare", 111)
    label(log, 99, "rare", 112)
    event(log, 5, 1000)
    with Training(tmp_path, log, **WAITING) as training:
        report = training.catch_up()
    expected = rows((1, "rare"), (2, "common"), (3, "common"), (4, "own"))
    assert report.state_digest == digest_of(expected)
    assert (report.join.labels_corrected, report.join.labels_unmatched) == (1, 2)


@pytest.mark.parametrize("options", [AT_ONCE, {"label_wait": 100.0, **AT_ONCE}])
def test_without_a_default_label_an_unlabelled_event_expires_unlearned(tmp_path, options):
    log = MemoryLog()
    event(log, 1, 10)
    event(log, 2, 10)
    label(log, 2, "rare", 20)
    label(log, 77, "rare", 20)
    event(log, 3, 30 + join.KEEP_SECONDS)
    with Training(tmp_path, log, **options) as training:
        report = training.catch_up()
    assert report.class_rows == {"rare": 1}
    assert report.join == JoinCounts(
        events_waiting=1, events_labelled=1, events_expired=1, labels_received=2, labels_unmatched=1
    )


def test_without_a_wait_a_label_teaches_at_once_a_repeat_not_and_a_correction_again(tmp_path):
    log = MemoryLog()
    label(log, 1, "rare", 5)
    event(log, 1, 10)
    event(log, 2, 11)
    label(log, 2, 1, 12)
    label(log, 2, "1", 13)
    label(log, 1, "common", 14)
    with Training(tmp_path, log, **AT_ONCE) as training:
        report = training.catch_up()
    assert report.state_digest == digest_of(rows((1, "rare"), (2, 1), (1, "common")))
    assert (report.rows_learned, report.join.labels_corrected) == (2, 1)


@pytest.mark.parametrize("options", [WAITING, AT_ONCE])
def test_join_is_exact_after_crashes_and_fallbacks(tmp_path, options, monkeypatch):
    logs, chance = (MemoryLog(poll_size=5000), MemoryLog(poll_size=90)), random.Random(0)
    for log in logs:
        stream(log, easy_records(1200), ["rare", "common"])
        for number in range(1190, 1210):
            label(log, number, "other", 1389)
        event(log, "last", 2 * join.KEEP_SECONDS)
    with Training(tmp_path / "calm", logs[0], **options) as training:
        calm = training.catch_up()
    monkeypatch.setattr(pairing, "STEP_ENTRIES", 70)
    working = True
    while working:
        with Training(tmp_path / "crashing", logs[1], **options) as training:
            for _ in range(chance.randint(1, 8)):
                working = training.trainer.step()
                if chance.random() < 0.4:
                    training.save()
            report = training.report()
            if chance.random() < 0.3 and report.join.events_waiting:
                training.save()
                max((tmp_path / "crashing").glob("checkpoint-*")).write_bytes(b"torn")
    assert (report.state_digest, report.join) == (calm.state_digest, calm.join)
    assert report.rows_learned == 1200


def test_partitions_read_one_after_another_lose_no_label(tmp_path):
    log = MemoryLog(poll_size=100)
    positives = stream(log, easy_records(1500), ["rare"], partitions=3)
    event(log, "last", 9000)
    with Training(tmp_path, log, **WAITING) as training:
        report = training.catch_up()
    assert report.class_rows == {"rare": positives, "common": 1500 - positives}


@pytest.mark.parametrize("state", ["down", "missing"])
def test_unreadable_label_topic_turns_no_event_into_a_negative(tmp_path, state):
    log = MemoryLog()
    event(log, 1, 10)
    label(log, 1, "rare", 20)
    event(log, 2, 1000)
    log.health["rows.labels"] = Health(state, "labels cannot be read")
    with Training(tmp_path, log, **WAITING) as training:
        report = training.catch_up()
        assert (report.state, report.rows_learned) == ("blocked", 0)
        del log.health["rows.labels"]
        assert training.catch_up().class_rows == {"rare": 1}


def test_wrong_label_id_field_pauses_at_the_first_label_and_can_be_corrected(tmp_path):
    log = MemoryLog()
    event(log, 1, 10)
    label(log, 1, "rare", 20)
    event(log, 2, 1000)
    with Training(tmp_path, log, **WAITING | {"label_id_field": "typo"}) as training:
        report = training.catch_up()
        training.save()
    assert (report.state, report.rows_learned) == ("paused", 0)
    assert "--label-id-field" in report.message
    with Training(tmp_path, log, **WAITING) as training:
        assert training.catch_up().class_rows == {"rare": 1}


def test_event_without_an_id_is_rejected_and_nested_ids_join(tmp_path):
    log = MemoryLog()
    log.send("rows", [{"meta": {"id": "a"}, "x": 1}, {"x": 2}, {"x": 3, "out": {"is": "own"}}])
    log.send("rows.labels", [{"meta": {"id": "a"}, "out": {"is": "rare"}}], SECOND)
    options = {"id_field": "meta.id", "label_id_field": "meta.id", "label": "out.is"}
    with Training(tmp_path, log, **options) as training:
        report = training.catch_up()
    assert report.class_rows == {"own": 1, "rare": 1}
    assert ["--id-field" in rejection.reason for rejection in report.rejections] == [True]


@pytest.mark.parametrize(("text", "value"), [("0", 0), ("false", False), ("00", "00")])
def test_default_label_has_the_type_that_its_text_shows(tmp_path, text, value):
    log = MemoryLog()
    event(log, 1, 10)
    event(log, 2, 1000)
    with Training(tmp_path, log, **WAITING | {"default_label": text}) as training:
        assert training.catch_up().state_digest == digest_of(rows((1, value)))


def test_absurd_timestamp_ends_no_wait(tmp_path):
    log = MemoryLog()
    event(log, 1, 10)
    event(log, 2, 10**12)
    with Training(tmp_path, log, **WAITING) as training:
        assert training.catch_up().join.events_waiting == 2


def test_spool_keeps_only_what_a_checkpoint_may_need(tmp_path):
    log = MemoryLog()
    stream(log, easy_records(1000), ["rare"])
    with Training(tmp_path, log, **WAITING) as training:
        waiting = training.catch_up().join.events_waiting
        training.save()
        training.save()
        assert len(list(training.intake.join.spool.events.after({}, 2**62))) == waiting < 101


def test_lost_spool_is_refused(tmp_path):
    log = MemoryLog()
    event(log, 1, 10)
    with Training(tmp_path, log, **WAITING) as training:
        training.catch_up()
        training.save()
    (tmp_path / spool.FILE_NAME).unlink()
    with pytest.raises(UserError, match="lacks events"):
        Training(tmp_path, log, **WAITING)
