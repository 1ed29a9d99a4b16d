import base64
import json

import pytest

from paretostream.errors import UserError
from paretostream.trainer.reading import dead_letters
from paretostream.trainer.reading.feed import LOOK_AHEAD_FAILURES, PATIENCE
from tests.support.service import easy_records, json_lines
from tests.support.training import MemoryLog, Training, digest_of

AVRO = b"\0\0\0\0\x07\x02\x06abc\xff"


def letters(directory):
    text = (directory / dead_letters.FILE_NAME).read_text()
    return [json.loads(line) for line in text.splitlines()]


def test_bad_record_goes_to_the_dead_letters_and_its_neighbours_are_learned(tmp_path):
    log, good = MemoryLog(), easy_records(60)
    log.send("rows", [json_lines([*good[:30], b"{oops", {"x": 1}, *good[30:]]), AVRO, None])
    with Training(tmp_path, log) as training:
        report = training.catch_up()
    assert (report.rows_learned, report.rows_rejected, report.rows_filtered) == (60, 3, 1)
    assert (report.lag, report.state_digest) == (0, digest_of(good))
    broken, unlabelled, binary = letters(tmp_path)
    assert (broken["offset"], broken["line"], broken["record"]) == (0, 31, "{oops")
    assert (unlabelled["line"], json.loads(unlabelled["record"])) == (32, {"x": 1})
    assert "--label" in unlabelled["reason"]
    assert (binary["offset"], base64.b64decode(binary["record_base64"])) == (1, AVRO)


def test_a_crash_neither_counts_nor_writes_a_reject_twice(tmp_path):
    log = MemoryLog()
    log.send("rows", [*easy_records(10), b"first"])
    with Training(tmp_path, log) as training:
        training.catch_up()
        training.save()
        log.send("rows", [b"second"])
        training.catch_up()
    with (tmp_path / dead_letters.FILE_NAME).open("ab") as file:
        file.write(b'{"number":1,"torn')
    with Training(tmp_path, log) as training:
        assert training.catch_up().rows_rejected == 2
    assert [letter["record"] for letter in letters(tmp_path)] == ["first", "second"]


def test_dead_letter_files_stay_bounded_and_keep_the_newest(tmp_path, monkeypatch):
    monkeypatch.setattr(dead_letters, "FILE_BYTES", 5000)
    log = MemoryLog(poll_size=70)
    log.send("rows", [b"bad %d" % number for number in range(1000)])
    with Training(tmp_path, log, pause=False) as training:
        assert training.catch_up().rows_rejected == 1000
    assert [path.stat().st_size <= 5000 for path in tmp_path.glob("dead-*")] == [True, True]
    assert letters(tmp_path)[-1]["record"] == "bad 999"


@pytest.mark.parametrize("poll_size", [1, 500])
@pytest.mark.parametrize("count", [20, 400])
def test_corrected_label_reads_every_record_again(tmp_path, poll_size, count):
    log = MemoryLog(poll_size)
    log.send("rows", easy_records(count, label="outcome"))
    log.send("rows.test", easy_records(30, label="outcome"))
    with Training(tmp_path, log) as training:
        assert (training.catch_up().state == "paused") == (count >= PATIENCE)
        training.save()
    with Training(tmp_path, log, label="outcome") as training:
        report = training.catch_up()
    assert (report.rows_learned, report.rows_rejected, report.test_rows) == (count, 0, 30)


@pytest.mark.parametrize(("record", "cause"), [({"x": 1}, "--label"), (AVRO, "Avro")])
def test_topic_that_nearly_all_fails_pauses_with_its_cause_and_is_not_run_through(
    tmp_path, record, cause
):
    log = MemoryLog()
    log.send("rows", ([record] * 49 + easy_records(1)) * 600)
    with Training(tmp_path, log) as training:
        report = training.catch_up()
        assert training.intake.rows.reader.lag() > 30_000 - 2 * LOOK_AHEAD_FAILURES
    assert (report.state, cause in report.message) == ("paused", True)
    assert report.rows_rejected < 2 * PATIENCE
    assert report.rows_learned + report.rows_rejected + report.lag == 30_000


def test_label_renamed_mid_stream_loses_no_record_once_corrected(tmp_path):
    log = MemoryLog(poll_size=7)
    log.send("rows", easy_records(300) + easy_records(400, label="outcome"))
    with Training(tmp_path, log) as training:
        assert training.catch_up().state == "paused"
        training.save()
        training.save()
    with pytest.raises(UserError, match="--seed"):
        Training(tmp_path, log, label="outcome", seed=9)
    with Training(tmp_path, log, label="outcome") as training:
        assert training.catch_up().rows_learned == 700
        assert training.trainer.learner.champion().schema.label == "outcome"


def test_burst_of_junk_passes_by_itself_when_good_records_follow(tmp_path):
    log, good = MemoryLog(), easy_records(200)
    log.send("rows", good[:100] + [b"junk"] * 2000)
    with Training(tmp_path, log) as training:
        assert training.catch_up().state == "paused"
        training.save()
    log.send("rows", good[100:])
    with Training(tmp_path, log) as training:
        report = training.catch_up()
    assert (report.rows_rejected, report.lag, report.message) == (2000, 0, "")
    assert report.state_digest == digest_of(good)


def test_no_pause_moves_a_paused_service_past_the_failures(tmp_path):
    log = MemoryLog()
    log.send("rows", easy_records(100) + [b"junk"] * 12_000 + easy_records(5))
    with Training(tmp_path, log) as training:
        assert training.catch_up().state == "paused"
        training.save()
    with Training(tmp_path, log, pause=False) as training:
        report = training.catch_up()
    assert (report.rows_learned, report.rows_rejected) == (105, 12_000)


def test_label_with_thousands_of_values_pauses_and_can_be_corrected(tmp_path):
    log = MemoryLog()
    log.send("rows", [{**r, "ref": f"r{n}"} for n, r in enumerate(easy_records(4000))])
    with Training(tmp_path, log, label="ref") as training:
        report = training.catch_up()
        training.save()
    assert (report.state, "--label" in report.message, report.lag > 0) == ("paused", True, True)
    with Training(tmp_path, log) as training:
        assert training.catch_up().rows_learned == 4000
