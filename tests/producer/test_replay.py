import json
import subprocess
import sys
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from paretostream.errors import UserError
from paretostream.log.base import BacklogFull
from paretostream.log.embedded.log import EmbeddedLog
from paretostream.records.shuffle import permutation
from paretostream_producer.noise import flip
from paretostream_producer.replay import Replay
from paretostream_producer.sending import send
from tests.support.kafka import drain

LINES = [b'{"n":%d,"class":%s}' % (n, (b"1", b'"b"', b'"c"')[n % 3]) for n in range(3000)]


def replayed(lines, **how):
    with closing(Replay([lines[:7], [], lines[7:]], **how)) as replay:
        return replay.lines(0, len(lines))


def stored(log):
    with closing(log.reader("rows", None)) as reader:
        return [line for m in drain(reader, reader.lag()) for line in m.value.split(b"\n")]


@pytest.fixture
def log(tmp_path):
    return EmbeddedLog(tmp_path / "log.sqlite")


def test_rows_come_in_file_order_or_in_the_order_that_train_uses():
    assert replayed(LINES) == LINES
    assert replayed(LINES, shuffle=True, seed=3) == [LINES[n] for n in permutation(3000, 3)]


def test_a_replays_name_changes_with_what_is_sent_and_with_nothing_else():
    def name(lines=LINES, **how):
        with closing(Replay([lines], **how)) as replay:
            return replay.name

    different = [{}, {"lines": LINES[1:]}, {"shuffle": True}, {"shuffle": True, "seed": 1}]
    different += [{"noise": 0.1}, {"noise": 0.2}, {"noise": 0.1, "seed": 1}]

    assert len({name(**how) for how in different}) == len(different)
    assert name(seed=5) == name() == name(noise=0)


def test_noise_flips_its_share_evenly_over_the_other_classes():
    noisy = Counter(flip(np.ones(100_000, np.int32), 4, 0.3, seed=0).tolist())

    assert noisy == pytest.approx({1: 70_000, 0: 10_000, 2: 10_000, 3: 10_000}, abs=500)


def test_noise_changes_labels_only_and_keeps_their_form():
    unlabelled = [b'{"n":-1}', b'{"n":-2,"class":""}', b"not JSON"]

    noisy = replayed(LINES + unlabelled, noise=1.0)

    pairs = [(json.loads(a), json.loads(b)) for a, b in zip(LINES, noisy, strict=False)]
    assert all(a["n"] == b["n"] and a["class"] != b["class"] for a, b in pairs)
    assert {b["class"] for _, b in pairs} == {1, "b", "c"}
    assert noisy[-3:] == unlabelled


def test_noise_reaches_a_nested_label():
    lines = [b'{"y":{"z":"a"}}', b'{"y":{"z":"b"}}']

    assert replayed(lines, noise=1.0, label="y.z") == [b'{"y.z":"b"}', b'{"y.z":"a"}']


def test_noise_on_a_field_that_is_no_label_is_refused():
    with pytest.raises(UserError, match="two classes or more in the field 'target'"):
        replayed(LINES, noise=0.1, label="target")


def test_wide_rows_are_cut_into_messages_that_kafka_takes():
    lines = replayed([b'{"x":"%s"}' % (b"y" * 100_000)] * 20)

    assert 1 < len(lines) < 10


def test_two_producers_of_one_replay_send_each_row_once(log):
    replay = Replay([LINES])
    one, other = (send(replay, log.writer(), "rows") for _ in range(2))

    counts = list(zip(one, other, strict=False))

    assert counts[-1] == (3000, 3000)
    assert stored(log) == LINES


class Clock:
    """Stands in for both time and the stop event, so that waiting takes none."""

    now = 0.0

    def wait(self, seconds):
        self.now += max(0.0, seconds)
        return False


@pytest.mark.parametrize("rate", [0.5, 40, 100_000])
def test_rows_leave_at_the_rate_asked_for(log, monkeypatch, rate):
    clock, rows = Clock(), min(3000, int(rate * 10))
    monkeypatch.setattr("paretostream_producer.sending.time.monotonic", lambda: clock.now)

    steps = [
        (n, clock.now) for n in send(Replay([LINES[:rows]]), log.writer(), "rows", rate, clock)
    ]

    counts, times = zip(*steps, strict=True)
    assert times[1:] == pytest.approx([before / rate for before in counts[:-1]])
    assert counts[-1] == rows


def test_a_full_backlog_is_waited_out(log, monkeypatch):
    writer, refusals = log.writer(), [BacklogFull("full")] * 2
    append = writer.append

    def refuse_at_first(*message):
        if refusals:
            raise refusals.pop()
        append(*message)

    monkeypatch.setattr(writer, "append", refuse_at_first)

    assert list(send(Replay([LINES]), writer, "rows", stop=Clock()))[:4] == [0, 0, 0, 1000]
    assert stored(log) == LINES


def test_the_demos_replay_resumes_and_loads_no_file_reader(log):
    script = """
import pathlib, sys, threading
from paretostream.log.embedded.log import EmbeddedLog
from paretostream_producer.sending import send_bundled_shuttle
for _ in range(2):
    writer = EmbeddedLog(pathlib.Path(sys.argv[1])).writer()
    send_bundled_shuttle(writer, "rows", None, threading.Event())
assert not {"pyarrow", "duckdb", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, log.path], check=True)

    assert len(stored(log)) == 43_500
