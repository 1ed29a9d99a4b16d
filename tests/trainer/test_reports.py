from contextlib import closing

import pytest

from paretostream.log.base import Health
from paretostream.model.evaluation import evaluate
from paretostream.model.file import loads
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from paretostream.trainer import held_out
from paretostream.trainer.reporting import leak_watch, reporter
from paretostream_producer.datasets import BUNDLED_SHUTTLE, bundled_lines
from paretostream_producer.replay import Replay
from tests.support.service import easy_records, json_lines
from tests.support.training import MemoryLog, Training, digest_of


def served(training):
    return loads([update.champion for update in training.updates if update.champion][-1])


def test_every_report_is_of_exactly_its_rows_and_only_the_last_has_no_lag(tmp_path):
    log, records = MemoryLog(), easy_records(3000)
    log.send("rows", [json_lines(records)])
    reports = []
    with Training(tmp_path, log) as training:
        while training.trainer.step():
            reports.append(training.report())
            assert served(training).version == training.trainer.learner.champion().version
    assert [report.lag for report in reports] == [1] * (len(reports) - 1) + [0]
    assert len(reports) > 2
    for report in reports:
        assert report.state_digest == digest_of(records[: report.rows_learned])


@pytest.mark.parametrize("taps", [1, 3])
def test_test_rows_are_scored_as_evaluate_does_and_never_learned(tmp_path, taps):
    log, tests = MemoryLog(poll_size=70), easy_records(500, seed=1)
    tests = [{**record, "x": record["x"] + 5 * record["y"]} for record in tests]
    log.send("rows", easy_records(1000))
    log.send("rows.test", tests)
    with Training(tmp_path, log, taps=taps) as training:
        report, model = training.catch_up(), served(training)
    expected = evaluate(model, [from_records(tests, Schema(), labelled=True).batch])
    assert (report.rows_learned, report.test.dr) == (1000, expected.detection_rates)


def test_sampled_test_rows_keep_the_real_class_mix_in_their_alert_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(held_out, "MAX_ROWS_PER_CLASS", 300)
    log = MemoryLog()
    log.send("rows", easy_records(1000))
    log.send("rows.test", easy_records(5000, seed=1))
    with Training(tmp_path, log, positive="rare") as training:
        test = training.catch_up().test
    assert test.rows == 600
    assert test.alerts.alert_rate == pytest.approx(0.1, abs=0.03)


def test_realised_rates_are_the_served_champions_on_rows_that_it_had_not_learned(tmp_path):
    log, later = MemoryLog(), easy_records(400, seed=1)
    later = [{**record, "x": record["x"] + 5 * record["y"]} for record in later]
    log.send("rows", easy_records(1000))
    with Training(tmp_path, log, positive="rare") as training:
        assert training.catch_up().recent is None
        model = served(training)
        log.send("rows", later)
        alerts = training.catch_up().recent.alerts
    rates = evaluate(model, [from_records(later, Schema(), labelled=True).batch]).rates("rare")
    assert (alerts.fpr, alerts.precision) == (rates.fpr, rates.precision)
    assert (alerts.recall, alerts.alert_rate) == (rates.dr, rates.alert_rate)


def test_outage_is_told_from_an_idle_topic_and_a_missing_test_topic_is_neither(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(reporter, "_IDLE_SECONDS", 0)
    log = MemoryLog()
    log.send("rows", easy_records(10))
    log.health["rows.test"] = Health("missing", "no such topic")
    with Training(tmp_path, log) as training:
        idle = training.catch_up()
        log.health["rows"] = Health("down", "no broker", skipped=4, notice="4 expired")
        down = training.catch_up()
    assert (idle.state, idle.log_state, idle.message) == ("idle", "ok", "")
    assert (down.state, down.log_state, down.message) == ("blocked", "down", "no broker")
    assert (down.messages_skipped, down.warnings) == (4, ("4 expired",))


def test_field_that_only_positives_have_is_warned_of_and_honest_ones_are_not(tmp_path, caplog):
    log, records = MemoryLog(), easy_records(1000)
    for record in records:
        record["x"] += 20 * record.pop("y")
        if record["class"] == "rare":
            record["case_number"] = 17
    log.send("rows", records)
    with Training(tmp_path, log) as training:
        [warning] = training.catch_up().warnings
    assert "'case_number' is a likely leak" in warning
    assert warning in caplog.text


def test_no_leak_is_claimed_early_among_the_classes_that_happen_to_be_common(tmp_path):
    log = MemoryLog()
    log.send("rows", [*easy_records(1000), {"x": 3, "class": "seldom"}])
    with Training(tmp_path, log) as training:
        assert training.catch_up().warnings == ()
        log.send("rows", easy_records(leak_watch.PATIENT_ROWS))
        assert "'x' is a likely leak" in training.catch_up().warnings[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": (("kind", "z"),)}, "--where"),
        ({"features": ("typo",)}, "--features"),
        ({"where": (("class", "common"),)}, "every row so far has the label 'common'"),
        ({"positive": "Rare"}, "--positive Rare is none of"),
        ({"label_id_field": "ref", "label": "fraud"}, "no label has met its event"),
    ],
)
def test_options_that_leave_nothing_to_learn_are_warned_of(tmp_path, options, cause):
    log = MemoryLog()
    log.send("rows", [{"id": number, **row} for number, row in enumerate(easy_records(1500))])
    log.send("rows.labels", [{"ref": f"p{number}", "fraud": True} for number in range(30)])
    with Training(tmp_path, log, **options) as training:
        assert cause in training.catch_up().warnings[-1]


def test_labels_that_differ_only_in_spelling_are_warned_of(tmp_path):
    log = MemoryLog()
    log.send("rows", [*easy_records(100), {"x": 3, "class": "Rare"}])
    with Training(tmp_path, log) as training:
        assert "'rare', 'Rare' look alike" in training.catch_up().warnings[0]


def test_the_demos_rows_raise_no_warning_at_any_time(tmp_path):
    log = MemoryLog()
    with (
        closing(Replay(bundled_lines(BUNDLED_SHUTTLE.train), shuffle=True)) as replay,
        Training(tmp_path, log, profile="default", warmup=None, increment=None) as training,
    ):
        for start in [*range(0, 3000, 100), *range(3000, 25_000, 500)]:
            log.send("rows", [b"\n".join(replay.lines(start, 100 if start < 3000 else 500))])
            assert training.catch_up().warnings == ()


def test_the_end_of_a_backlog_is_reported_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(reporter, "INTERVAL_SECONDS", 3600)
    monkeypatch.setattr(reporter, "_LONGEST_SECONDS", 3600)
    log = MemoryLog()
    log.send("rows", [{"x": row, "class": row % 2} for row in range(2000)])
    with Training(tmp_path, log, topic="rows") as training:
        while training.trainer.step():
            training.reporter.report_if_due(idle=False)
        for _ in range(3):
            training.reporter.report_if_due(idle=True)
    first, last = (update.report for update in training.updates)
    assert first.lag > 0
    assert (last.lag, last.rows_learned) == (0, 2000)
