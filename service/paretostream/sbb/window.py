"""The window: stored rows, listed by class so that sampling can be class-uniform."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.jit import helper, inlined
from paretostream.programs.random import Generator, below
from paretostream.records.cells import MISSING, Cells
from paretostream.sbb.stream import Records

EMPTY = -1
FIRST_CAPACITY = 1024

SLOT = np.dtype([("label", "i4"), ("position", "i4"), ("arrival", "i8")])
QUEUE = np.dtype([("next", "i8"), ("size", "i8")])


class Window(NamedTuple):
    rows: Cells
    """Slots by fields."""
    slots: Records
    members: NDArray[np.int32]
    """Each class's slots, in no order."""
    counts: NDArray[np.int64]
    free: NDArray[np.int32]
    """A ring of empty slots. While the oldest row always leaves first, slots fill in rotation."""
    queue: Records


def new_window(capacity: int, fields: int, classes: int, per_class: int) -> Window:
    slots = np.zeros(capacity, SLOT)
    slots["label"] = EMPTY
    return Window(
        np.zeros((capacity, fields)),
        slots,
        np.zeros((classes, min(capacity, per_class)), np.int32),
        np.zeros(classes, np.int64),
        np.arange(capacity, dtype=np.int32),
        np.zeros(1, QUEUE),
    )


def capacity_for(rows: int, limit: int) -> int:
    """Room for more than this many rows. It doubles, so that a short stream stays small."""
    return min(limit, max(FIRST_CAPACITY, 1 << rows.bit_length()))


def occupied(window: Window) -> NDArray[np.intp]:
    """The slots in use, oldest row first."""
    slots = np.flatnonzero(window.slots["label"] != EMPTY)
    return slots[np.argsort(window.slots["arrival"][slots])]


def carry_window(old: Window, new: Window, slots: NDArray[np.intp], kept: NDArray[np.intp]) -> None:
    """Copy these slots to the first of an empty window, where the `kept` classes come first."""
    size, fields = len(slots), old.rows.shape[1]
    new.rows[:size, :fields] = old.rows[slots]
    new.rows[:size, fields:] = MISSING
    new.slots["arrival"][:size] = old.slots["arrival"][slots]
    for label, was in enumerate(kept):
        members = np.flatnonzero(old.slots["label"][slots] == was)
        new.slots["label"][members] = label
        new.slots["position"][members] = np.arange(len(members))
        new.members[label, : len(members)] = members
        new.counts[label] = len(members)
    new.queue[0] = size % len(new.free), size


@inlined
def is_full(window: Window) -> bool:
    return bool(window.queue[0]["size"] == len(window.free))


@helper
def admit(window: Window, block: Cells, row: int, label: int, arrival: int) -> int:
    """Store a row of a block, and return its slot. The window and the class must have room."""
    queue = window.queue[0]
    slot: int = window.free[queue["next"]]
    queue["next"] = (queue["next"] + 1) % len(window.free)
    queue["size"] += 1
    for field in range(window.rows.shape[1]):
        window.rows[slot, field] = block[field, row]
    entry = window.slots[slot]
    entry["label"], entry["position"], entry["arrival"] = label, window.counts[label], arrival
    window.members[label, window.counts[label]] = slot
    window.counts[label] += 1
    return slot


@helper
def evict(window: Window, slot: int) -> None:
    entry, queue = window.slots[slot], window.queue[0]
    label = entry["label"]
    window.counts[label] -= 1
    moved = window.members[label, window.counts[label]]
    window.members[label, entry["position"]] = moved
    window.slots[moved]["position"] = entry["position"]
    entry["label"] = EMPTY
    window.free[(queue["next"] + len(window.free) - queue["size"]) % len(window.free)] = slot
    queue["size"] -= 1


@inlined
def draw_member(window: Window, label: int, rng: Generator) -> int:
    """The slot of a uniformly drawn row of a class that has some."""
    slot: int = window.members[label, below(rng, window.counts[label])]
    return slot
