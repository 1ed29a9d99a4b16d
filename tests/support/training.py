"""The trainer in this process, stepped by the test, on a log whose times and batching it sets."""

import json
from collections import defaultdict

import msgspec

from paretostream.log.address import LogAddress
from paretostream.log.base import Health, Message, Positions
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings
from paretostream.trainer.checkpoints.checkpointer import Checkpointer
from paretostream.trainer.checkpoints.reconcile import reconcile
from paretostream.trainer.checkpoints.store import CheckpointStore
from paretostream.trainer.config import Options, Source, TrainerConfig
from paretostream.trainer.reading.intake import Intake
from paretostream.trainer.reading.join import join
from paretostream.trainer.reporting.reporter import Reporter
from paretostream.trainer.trainer import Trainer

QUICK = {"profile": "paper", "warmup": 50, "increment": 20.0}
"""Learner settings under which thousands of rows cost little."""

# A MemoryLog's lag is never stale.
join.SETTLE_SECONDS = 0


def digest_of(records, **settings):
    """The state of a learner that was given exactly these records."""
    learner = Learner(Settings(**(settings or QUICK)), Schema())
    learner.learn(from_records(records, Schema(), labelled=True).batch)
    return learner.digest()


class MemoryLog:
    """A commit really deletes, so that one made too early shows."""

    def __init__(self, poll_size=500):
        self.poll_size = poll_size
        self.topics = defaultdict(lambda: defaultdict(list))
        self.health = defaultdict(lambda: Health("ok"))

    def send(self, topic, records, at=0, partition=0):
        """One message each. Bytes and None are sent as they are."""
        messages = self.topics[topic][partition]
        for record in records:
            value = json.dumps(record).encode() if isinstance(record, dict | list) else record
            messages.append(Message(topic, partition, len(messages), at, None, value))

    def reader(self, topic, positions, start):
        return _MemoryReader(self, topic, positions, start)


class _MemoryReader:
    """Drains one partition before the next, which is the worst that a broker can do."""

    def __init__(self, log, topic, positions, start):
        self._log, self._topic, self._partitions = log, topic, log.topics[topic]
        first = len(self._partitions[0]) if start == "latest" else 0
        self._offsets = dict(positions.offsets) or {0: first}

    def poll(self, timeout):
        for partition, messages in self._partitions.items():
            at = self._offsets.get(partition, 0)
            if self.health().state == "ok" and (polled := messages[at : at + self._log.poll_size]):
                assert None not in polled, "read behind a commit"
                self._offsets[partition] = at + len(polled)
                return polled
        return []

    def positions(self):
        return Positions(dict(self._offsets))

    def lag(self):
        if self.health().state != "ok":
            return 0
        return sum(len(m) - self._offsets.get(p, 0) for p, m in self._partitions.items())

    def health(self):
        return self._log.health[self._topic]

    def commit(self, positions):
        for partition, offset in positions.offsets.items():
            self._partitions[partition][:offset] = [None] * offset

    def close(self):
        pass


class Training:
    """Takes the options of `serve` by their field names. Leaving the block is a crash."""

    def __init__(self, directory, log, pause=True, models_topic=None, **given):
        given = QUICK | given
        parts = {"settings": Settings, "schema": Schema, "source": Source}
        options = {
            part: kind(**{n: v for n, v in given.items() if n in kind.__struct_fields__})
            for part, kind in parts.items()
        }
        directory.mkdir(exist_ok=True)
        config = TrainerConfig(
            state_dir=directory,
            address=LogAddress(),
            options=Options(**options),
            given=frozenset(given),
            pause=pause,
            models_topic=models_topic,
        )
        store = CheckpointStore(directory)
        checkpoint = store.load()
        checkpoint.state = state = reconcile(checkpoint.state, config)
        self.intake = Intake(log, config, state)
        self.checkpointer = Checkpointer(store, self.intake, state, None)
        self.checkpointer.save_origin()
        self.trainer = Trainer(self.intake, checkpoint)
        self.updates = []
        self.reporter = Reporter(self.trainer, self.checkpointer, None, state, self.updates.append)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.intake.close()

    def report(self):
        self.reporter.report()
        report = self.updates[-1].report
        return msgspec.convert(msgspec.to_builtins(report), type(report))

    def catch_up(self):
        """Step until there is nothing to do, and report."""
        while self.trainer.step():
            pass
        return self.report()

    def save(self):
        self.checkpointer.save(self.trainer.work_done(), self.reporter.checkpoint)
