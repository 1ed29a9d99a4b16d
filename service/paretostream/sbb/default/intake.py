"""ShiftStream and its pace: a reservoir for each class, a watch on errors, and effort to match."""

import numpy as np

from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.programs.random import uniform
from paretostream.sbb.default.points import MIN_CLASS_ROWS, release_point, trusted_rows
from paretostream.sbb.default.state import DISTRUSTED, HELD_OUT, OUTSIDE, DefaultState
from paretostream.sbb.default.tracker import count_switch, track_offsets, track_temperature
from paretostream.sbb.parts import implements, is_due, rows_ahead, shift_stream
from paretostream.sbb.window import EMPTY, admit, draw_member, evict, is_full

EFFORT = 25
"""Generations spent while a class's rows grow by a factor of e."""
SURPRISE_EFFORT = 250
"""The same again, if the champion gets them all wrong."""
YOUTH = 10
MAX_AGE = 200_000
STALE_PER_ROW = 8
VICTIM_DRAWS = 8
BURST = 24
"""Generations that run together under a false-alarm budget, to share the cost of a threshold."""
MIN_TAUGHT_ROWS = 32
"""A negative class's rows are held out only once it has this many to learn from."""

MIN_TRIALS, MAX_TRIALS = 30, 2048
JUMP = 3.0
"""The rise in the odds of an error that the watch is tuned to."""
MIN_JUMP = 0.03
SUSPICIOUS = 100.0
ALARMING = 10000.0


@implements(is_due, DefaultState)
def _is_due(state: DefaultState) -> bool:
    plan = state.plan[0]
    least = BURST if plan["held_out"] and not plan["bursting"] else 1
    if plan["credit"] < least or state.stream.clock[0]["rows"] < plan["warmup"]:
        return False
    ready = 0
    for label in range(len(state.classes)):
        ready += trusted_rows(state, label) >= MIN_CLASS_ROWS
    return ready > 1 and len(state.spreads) > 0


@implements(rows_ahead, DefaultState)
def _rows_ahead(state: DefaultState) -> int:
    return 16 + int(state.stream.clock[0]["rows"] - state.plan[0]["changed_at"]) // 256


@implements(shift_stream, DefaultState)
def _shift_stream(state: DefaultState, row: int, label: int) -> None:
    clock, plan, standing = state.stream.clock[0], state.plan[0], state.classes[label]
    standing["frequency"] += 1
    rows = 0.0
    for rival in state.classes:
        rows += rival["frequency"]
    count_switch(state, label, standing["frequency"] / rows)
    if standing["active"] and clock["winner"] != EMPTY:
        track_temperature(state, row, label)
        track_offsets(state, row, label, standing["frequency"] / rows)
        is_credible = 2 * standing["distrusted"] <= state.window.counts[label]
        if is_credible and watch_errors(standing, clock["winner"] != label, clock["rows"]):
            plan["alarm"], clock["review"] = label, True
    _store(state, row, label)
    _pay(state, label)
    must_grow = is_full(state.window) and len(state.window.free) < plan["row_limit"]
    clock["review"] |= must_grow or clock["rows"] >= plan["next_review"]


@helper
def watch_errors(standing: Record, wrong: bool, now: int) -> bool:
    """Page's test for a jump in one class's error rate, as a likelihood ratio. True on alarm."""
    usual = (standing["errors"] + 1) / (standing["trials"] + 2)
    jumped = usual * JUMP / (usual * JUMP + 1 - usual)
    jumped += MIN_JUMP * (1 - jumped)
    standing["evidence"] *= jumped / usual if wrong else (1 - jumped) / (1 - usual)
    if standing["evidence"] <= 1 or standing["trials"] < MIN_TRIALS:
        standing["evidence"], standing["suspect_since"] = 1, now
    standing["trials"] += 1
    standing["errors"] += wrong
    # A young champion improves fast, so its early errors must fade fast.
    if standing["trials"] > min(MAX_TRIALS, 2 * MIN_TRIALS + standing["age"] / 2):
        standing["errors"] *= 1 - 1 / standing["trials"]
        standing["trials"] -= 1
    return bool(standing["evidence"] > ALARMING)


@inlined
def _pay(state: DefaultState, label: int) -> None:
    """A row earns generations by how much it adds to what is known of its class."""
    plan, standing, winner = state.plan[0], state.classes[label], state.stream.clock[0]["winner"]
    standing["age"] = min(standing["age"] + 1, MAX_AGE)
    effort = EFFORT + SURPRISE_EFFORT * (winner != label)
    credit = effort / (standing["age"] + YOUTH)
    standing["promise"] += credit * 0.5
    state.classes[label if winner < 0 else winner]["promise"] += credit * 0.25
    if plan["increment"]:
        plan["credit"] += 1 / plan["increment"]
    else:
        plan["credit"] = min(plan["credit"] + credit, 256.0)


@inlined
def _store(state: DefaultState, row: int, label: int) -> None:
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
        forget(state, _victim(state, donor))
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
def forget(state: DefaultState, slot: int) -> None:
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
            forget(state, slot)
            dropped += 1
    standing["stale"] = max(0, standing["stale"] - max(dropped, 1))
