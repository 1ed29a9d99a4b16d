"""The window as a reservoir for each class, so that a common class never flushes a rare one."""

import numpy as np

from paretostream.programs.jit import as_int, helper, inlined
from paretostream.programs.random import uniform
from paretostream.sbb.default.points import MIN_CLASS_ROWS, release_point
from paretostream.sbb.default.state import DISTRUSTED, HELD_OUT, OUTSIDE, DefaultState
from paretostream.sbb.default.watch import SUSPICIOUS
from paretostream.sbb.window import admit, draw_member, evict, is_full

STALE_PER_ROW = 8
VICTIM_DRAWS = 8
MIN_TAUGHT_ROWS = 32
"""A negative class's rows are held out only once it has this many to learn from."""


@inlined
def store_row(state: DefaultState, row: int, label: int) -> None:
    """Reservoir sampling. Every class then spans the same time, however rare it is."""
    window, standing, rng = state.window, state.classes[label], state.stream.rng
    standing["pool"] += 1
    if standing["stale"]:
        _drop_stale(state, label)
    donor = label
    if window.counts[label] < window.members.shape[1]:
        donor = as_int(np.argmax(window.counts)) if is_full(window) else -1
    if donor >= 0:
        share = window.counts[donor] / standing["pool"]
        if uniform(rng) >= share and standing["evidence"] < SUSPICIOUS:
            return
        _forget(state, _victim(state, donor))
    slot = admit(window, state.stream.scratch.block, row, label, state.stream.clock[0]["rows"])
    _withhold(state, slot, label)


@inlined
def _withhold(state: DefaultState, slot: int, label: int) -> None:
    """Keep half of the negatives for a budget's threshold, and a disputed label for an audit."""
    plan, standing = state.plan[0], state.classes[label]
    spare = state.window.counts[label] - 2 * standing["held_out"] - MIN_TAUGHT_ROWS
    if standing["held_out"] < plan["held_out"] and not standing["positive"] and spare > 0:
        state.points.places[slot] = HELD_OUT
        standing["held_out"] += 1
    elif plan["noise"] > 0 and state.stream.clock[0]["winner"] != label:
        state.points.places[slot] = DISTRUSTED
        standing["distrusted"] += 1


@inlined
def _victim(state: DefaultState, label: int) -> int:
    """A row to drop: if possible one that is no point, or at least not in the archive."""
    points = state.points
    slot = draw_member(state.window, label, state.stream.rng)
    for _ in range(VICTIM_DRAWS):
        if points.places[slot] < 0:
            break
        other = draw_member(state.window, label, state.stream.rng)
        if points.places[other] < 0 or points.archived[points.places[slot]]:
            slot = other
    return slot


@helper
def _forget(state: DefaultState, slot: int) -> None:
    place = state.points.places[slot]
    if place >= 0:
        release_point(state, place)
    standing = state.classes[state.window.slots[slot]["label"]]
    standing["distrusted"] -= place == DISTRUSTED
    standing["held_out"] -= place == HELD_OUT
    state.points.places[slot] = OUTSIDE
    evict(state.window, slot)


@helper
def _drop_stale(state: DefaultState, label: int) -> None:
    window, standing = state.window, state.classes[label]
    dropped, most = 0, 1 if state.stream.clock[0]["winner"] == label else STALE_PER_ROW
    for place in range(window.counts[label] - 1, -1, -1):
        slot = window.members[label, place]
        is_stale = window.slots[slot]["arrival"] < state.plan[0]["changed_at"]
        if is_stale and dropped < most and window.counts[label] > MIN_CLASS_ROWS:
            _forget(state, slot)
            dropped += 1
    standing["stale"] = max(0, standing["stale"] - max(dropped, 1))
