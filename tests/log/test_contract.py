"""What the trainer and the producer rely on, of the embedded log and of Kafka alike."""

import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from paretostream.log.address import LogAddress
from paretostream.log.base import Mark, Positions
from tests.support.kafka import REAL_BROKER, drain, values, wait_until


class Topic:
    """One empty topic, with readers and writers that close when the test ends."""

    def __init__(self, address, name, stack):
        self.log, self.name, self._stack = address.open(), name, stack
        self.writer = self.new_writer()

    def new_writer(self):
        return self._stack.enter_context(closing(self.log.writer()))

    def reader(self, positions=None, start="earliest"):
        return self._stack.enter_context(closing(self.log.reader(self.name, positions, start)))

    def send(self, *values, keys=None):
        self.writer.send(self.name, values, keys)
        self.writer.flush()


@pytest.fixture(params=["embedded", "kafka"])
def topic(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "embedded":
            yield Topic(LogAddress(state_dir=tmp_path), "rows", stack)
        else:
            kafka = request.getfixturevalue("broker")
            yield Topic(kafka.address, kafka.topic(), stack)


def started(reader):
    wait_until(lambda: reader.poll(0.05) == [] and reader.positions().offsets)
    return reader


def test_messages_come_back_in_order_with_key_offset_and_time(topic):
    before = time.time() * 1000 - 1
    topic.send(b"a", b"", b"\x00\xff", keys=[b"k", None, b"k"])

    messages = drain(topic.reader(), 3)

    assert [(m.topic, m.offset, m.key, m.value) for m in messages] == [
        (topic.name, 0, b"k", b"a"),
        (topic.name, 1, None, b""),
        (topic.name, 2, b"k", b"\x00\xff"),
    ]
    assert all(before <= m.timestamp_ms <= time.time() * 1000 for m in messages)


def test_an_idle_topic_is_healthy_and_delivers_what_comes_later(topic):
    reader = started(topic.reader())
    assert (reader.health().state, reader.lag()) == ("ok", 0)

    topic.send(b"late")

    assert values(drain(reader, 1)) == [b"late"]


def test_stored_positions_resume_after_the_last_message_whatever_the_start(topic):
    topic.send(b"a", b"b")
    first = topic.reader()
    drain(first, 2)
    stored = msgspec.json.decode(msgspec.json.encode(first.positions()), type=Positions)
    topic.send(b"c")

    assert values(drain(topic.reader(stored, "latest"), 1)) == [b"c"]


def test_positions_before_untaken_messages_deliver_them_again(topic):
    topic.send(b"a", b"b", b"c")
    first = topic.reader()
    messages = drain(first, 3)

    again = topic.reader(first.positions().before(messages[1:]))

    assert values(drain(again, 2)) == [b"b", b"c"]


def test_lag_counts_messages_until_poll_has_returned_them(topic):
    topic.send(b"a", b"b", b"c")
    reader = topic.reader()
    wait_until(lambda: reader.lag() == 3)

    drain(reader, 3)

    assert reader.lag() == 0


def test_start_at_latest_leaves_out_what_was_there(topic):
    topic.send(b"old")
    reader = started(topic.reader(start="latest"))
    topic.send(b"new")

    assert values(drain(reader, 1)) == [b"new"]


def test_start_at_a_time_begins_with_the_first_message_since(topic, request):
    if "kafka" in request.node.name and not REAL_BROKER:
        pytest.skip("the mock broker cannot look up times")
    topic.send(b"old")
    (old,) = drain(topic.reader(), 1)
    wait_until(lambda: time.time() * 1000 > old.timestamp_ms + 2)
    topic.send(b"new")
    since = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=old.timestamp_ms + 1)

    assert values(drain(topic.reader(start=since), 1)) == [b"new"]


def test_start_at_a_future_time_begins_at_the_end(topic):
    topic.send(b"old")

    reader = started(topic.reader(start=datetime.now(UTC) + timedelta(days=1)))

    assert reader.positions().offsets == {0: 1}


def test_a_commit_keeps_all_that_follows_it(topic):
    topic.send(b"a", b"b", b"c")
    reader = topic.reader()
    messages = drain(reader, 3)
    kept = reader.positions().before(messages[1:])

    reader.commit(kept)

    assert values(drain(topic.reader(kept), 2)) == [b"b", b"c"]


def test_one_poll_holds_a_few_megabytes_however_much_is_waiting(topic):
    topic.send(*[b" " * 500_000] * 40)
    reader, sizes = topic.reader(), []

    wait_until(lambda: sizes.append(len(reader.poll(0.1))) or sum(sizes) == 40)

    assert max(sizes) <= 8


def test_a_new_writer_finds_each_replays_progress_behind_other_messages(topic):
    topic.writer.append(topic.name, b"x", Mark("one", 0, 5))
    topic.writer.append(topic.name, b"y", Mark("one", 5, 7))
    topic.writer.append(topic.name, b"z", Mark("other", 0, 3))
    topic.send(*[b"-"] * 100, keys=[b"one:no mark"] * 100)

    writer = topic.new_writer()

    assert [writer.progress(topic.name, name) for name in ("one", "other", "on")] == [7, 3, 0]
