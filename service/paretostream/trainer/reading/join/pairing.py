"""Which event is learned when, and under which label.

Both rules look only at the spool's entries and their timestamps, never at when they were read.
So a replay, or a restart after a crash, gives the learner the same rows in the same order.
"""

import heapq
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import msgspec

from paretostream.records.batch import class_key
from paretostream.trainer.reading.join.spool import Entry, Spool, advance
from paretostream.trainer.reporting.report import JoinCounts

STEP_ENTRIES = 4096
_STEP_BYTES = 4 << 20


class Pair(NamedTuple):
    event: Entry
    label: bytes
    repeat: bool = False
    """The event was learned before, under the label that this one corrects."""


class Pairing:
    """Each step does bounded work. It returns None when there is none up to the time `until`."""

    def __init__(self, spool: Spool, counts: JoinCounts, wait_ms: int) -> None:
        self._events, self._labels = spool.events, spool.labels
        self._counts = counts
        self._wait = wait_ms

    def after_waiting(self, until: int, default: bytes | None) -> list[Pair] | None:
        """Events in their own order, each when its wait is over, under the last label by then.

        An early label does not hurry its event. If it did, the learner's positives would all be
        newer than its negatives, and any field that drifts with time would tell them apart.
        """
        events = _step(self._events.after(self._events.state.expired, until - self._wait))
        if not events:
            return None
        labelled = self._labels.present(events)
        pairs = []
        for event in events:
            label = self._last_label(event) if event.id in labelled else event.label
            if label is not None:
                self._counts.events_labelled += 1
            elif (label := default) is not None:
                self._counts.events_defaulted += 1
            else:
                self._counts.events_expired += 1
                continue
            pairs.append(Pair(event, label))
        self._counts.events_waiting -= len(events)
        advance(self._events.state.expired, events)
        return pairs

    def when_labelled(self, until: int) -> list[Pair] | None:
        """Each event as soon as it has a label, and again if that is corrected."""
        labels = self._labels.after(self._labels.state.paired, until)
        events = self._events.after(self._events.state.paired, until)
        entries = _step(heapq.merge(labels, events, key=attrgetter("turn")))
        if not entries:
            return self._expire_events(until)
        pairs: list[Pair] = []
        for entry in entries:
            # Only an event has a record.
            pairs += self._meet_event(entry) if entry.record else self._meet_label(entry)
            advance((self._events if entry.record else self._labels).state.paired, [entry])
        return pairs

    def expire_labels(self, until: int) -> bool:
        """Drop the labels that no event can claim any more. False if there were none."""
        labels = _step(self._labels.after(self._labels.state.expired, until - self._wait - 1))
        if labels:
            self._counts.labels_unmatched += self._labels.count_unused(labels)
            advance(self._labels.state.expired, labels)
        return bool(labels)

    def _last_label(self, event: Entry) -> bytes | None:
        labels = self._labels.matching(event, self._wait)
        self._labels.mark_used(labels)
        said = _said(event, labels)
        self._counts.labels_corrected += bool(said) and _differ(said[0], said[-1])
        return said[-1] if said else None

    def _meet_event(self, event: Entry) -> list[Pair]:
        labels = self._labels_met(event)
        self._labels.mark_used(labels)
        said = _said(event, labels)
        return [self._first(event, said[-1])] if said else []

    def _meet_label(self, label: Entry) -> list[Pair]:
        assert label.label is not None
        pairs = []
        for event in self._events.matching(label, self._wait):
            if event.behind(self._events.state.paired):
                self._labels.mark_used([label])
                said = _said(event, self._labels_met(event))
                if not said:
                    pairs.append(self._first(event, label.label))
                elif _differ(said[-1], label.label):
                    self._counts.labels_corrected += 1
                    pairs.append(Pair(event, label.label, repeat=True))
        return pairs

    def _labels_met(self, event: Entry) -> list[Entry]:
        labels = self._labels.matching(event, self._wait)
        return [label for label in labels if label.behind(self._labels.state.paired)]

    def _first(self, event: Entry, label: bytes) -> Pair:
        self._counts.events_waiting -= 1
        self._counts.events_labelled += 1
        return Pair(event, label)

    def _expire_events(self, until: int) -> list[Pair] | None:
        events = _step(self._events.after(self._events.state.expired, until - self._wait - 1))
        unlabelled = sum(not _said(event, self._labels_met(event)) for event in events)
        self._counts.events_waiting -= unlabelled
        self._counts.events_expired += unlabelled
        advance(self._events.state.expired, events)
        return [] if events else None


def _step(entries: Iterable[Entry]) -> list[Entry]:
    taken, size = [], 0
    for entry in entries:
        taken.append(entry)
        size += len(entry.record)
        if len(taken) >= STEP_ENTRIES or size >= _STEP_BYTES:
            break
    return taken


def _said(event: Entry, labels: list[Entry]) -> list[bytes]:
    """Every label of the event, oldest first, beginning with its own."""
    return [entry.label for entry in (event, *labels) if entry.label is not None]


def _differ(one: bytes, other: bytes) -> bool:
    return class_key(msgspec.json.decode(one)) != class_key(msgspec.json.decode(other))
