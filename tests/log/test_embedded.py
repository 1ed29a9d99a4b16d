import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from paretostream.log.base import BacklogFull, LogError, Mark, OutOfTurn, Positions
from paretostream.log.embedded.log import EmbeddedLog
from tests.support.kafka import drain

FORMAT_1 = Path(__file__).with_name("format-1.sqlite")


@pytest.fixture
def log(tmp_path):
    return EmbeddedLog(tmp_path / "log.sqlite", backlog_bytes=4 << 20)


def read_all(log, positions=None):
    with closing(log.reader("rows", positions)) as reader:
        return [message.value for message in drain(reader, reader.lag())]


def test_every_acknowledged_message_survives_sigkill(log):
    script = """
import itertools, pathlib, sys
from paretostream.log.embedded.log import EmbeddedLog
writer = EmbeddedLog(pathlib.Path(sys.argv[1])).writer()
for n in itertools.count():
    writer.send("rows", [b"%d" % n] * 3)
    print(n, flush=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script, log.path], stdout=subprocess.PIPE
    ) as child:
        lines = [child.stdout.readline() for _ in range(50)]
        child.send_signal(signal.SIGKILL)
        acknowledged = len(lines + child.stdout.readlines())

    stored = read_all(log)

    assert len(stored) in (3 * acknowledged, 3 * acknowledged + 3)
    assert stored == [b"%d" % (n // 3) for n in range(len(stored))]


def test_a_full_backlog_refuses_whole_sends_until_it_is_trimmed(log):
    writer, reader = log.writer(), log.reader("rows", None)
    megabyte = bytes(1_000_000)
    writer.send("rows", [megabyte] * 3)

    with pytest.raises(BacklogFull, match="4 MiB"):
        writer.send("rows", [megabyte] * 2)
    assert len(drain(reader, 3)) == 3
    assert reader.lag() == 0

    reader.commit(reader.positions())
    writer.send("rows", [megabyte] * 4)
    assert [message.offset for message in drain(reader, 4)] == [3, 4, 5, 6]


def test_empty_messages_fill_the_backlog_too(log):
    with pytest.raises(BacklogFull):
        log.writer().send("rows", [b""] * 100_000)


def test_trimming_gives_the_disk_space_back(log):
    with closing(log.writer()) as writer, closing(log.reader("rows", None)) as reader:
        for _ in range(10):
            writer.send("rows", [bytes(1_000_000)] * 3)
            drain(reader, 3)
            reader.commit(reader.positions())

    assert sum(path.stat().st_size for path in log.path.parent.iterdir()) < 100_000


def test_positions_behind_the_trim_go_on_from_the_oldest_and_count_the_gap(log):
    log.writer().send("rows", [b"a", b"b", b"c"])
    reader = log.reader("rows", None)
    oldest = reader.positions()
    reader.commit(Positions({0: 2}, oldest.topic_id))

    late = log.reader("rows", oldest)

    assert [message.value for message in late.poll(0)] == [b"c"]
    assert late.health().skipped == 2


def test_positions_of_a_deleted_log_neither_skip_nor_trim_the_new_one(log):
    log.writer().send("rows", [b"a", b"b", b"c"])
    foreign = Positions({0: 2}, "another log")

    reader = log.reader("rows", foreign)
    reader.commit(foreign)

    assert "not the one read before" in reader.health().notice
    assert len(reader.poll(0)) == 3


def test_a_replays_message_is_taken_once_even_after_it_was_trimmed(log):
    writer, reader = log.writer(), log.reader("rows", None)
    writer.append("rows", b"a", Mark("r", 0, 10))
    drain(reader, 1)
    reader.commit(reader.positions())

    for mark in Mark("r", 0, 10), Mark("r", 11, 20):
        with pytest.raises(OutOfTurn, match="row 10"):
            writer.append("rows", b"again", mark)
    assert reader.lag() == 0


def test_writers_that_open_a_new_log_at_once_lose_nothing(log):
    def send(number):
        with closing(log.writer()) as writer:
            for _ in range(10):
                writer.send("rows", [b"%d" % number])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, range(8)))

    assert sorted(read_all(log)) == sorted([b"%d" % n for n in range(8)] * 10)


def test_timestamps_do_not_follow_a_clock_that_is_set_back(log, monkeypatch):
    writer = log.writer()
    writer.send("rows.labels", [b"first"])
    monkeypatch.setattr("time.time_ns", lambda: 0)
    writer.send("rows", [b"second"])

    (first,), (second,) = (log.reader(name, None).poll(0) for name in ("rows.labels", "rows"))

    assert second.timestamp_ms == first.timestamp_ms


def test_only_its_owner_can_read_the_log(log):
    writer = log.writer()
    writer.send("rows", [b"private"])

    assert {path.stat().st_mode & 0o077 for path in log.path.parent.iterdir()} == {0}


def test_a_log_of_format_1_opens_and_goes_on(log):
    shutil.copy(FORMAT_1, log.path)
    writer = log.writer()
    writer.append("rows", b"next", Mark("fixture", 3, 4))

    messages = log.reader("rows", None).poll(0)

    assert [(message.offset, message.value) for message in messages] == [
        (1, b'{"x":2,"class":"b"}\n{"x":3,"class":"a"}'),
        (2, b"next"),
    ]


def test_a_newer_format_is_refused_and_left_untouched(log):
    shutil.copy(FORMAT_1, log.path)
    with closing(sqlite3.connect(log.path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = log.path.read_bytes()

    with pytest.raises(LogError, match=r"format 2.*upgrade"):
        log.writer()
    assert log.path.read_bytes() == before


def test_a_file_that_is_no_log_is_refused_by_name(log):
    log.path.write_bytes(b"not SQLite" * 100)

    with pytest.raises(LogError, match=r"log\.sqlite: file is not a database"):
        log.reader("rows", None)


def test_a_disk_that_takes_no_more_refuses_the_send_and_keeps_the_rest(log):
    script = """
import pathlib, resource, sys
from paretostream.log.base import LogError
from paretostream.log.embedded.log import EmbeddedLog
writer = EmbeddedLog(pathlib.Path(sys.argv[1])).writer()
writer.send("rows", [b"before"])
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))
try:
    writer.send("rows", [bytes(1_000_000)])
except LogError:
    writer.send("rows", [b"after"])
"""
    subprocess.run([sys.executable, "-c", script, log.path], check=True)

    assert read_all(log) == [b"before", b"after"]
