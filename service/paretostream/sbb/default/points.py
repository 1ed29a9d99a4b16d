"""GenPoints and SelPoints: a large class-uniform sample, a slice of it replaced at a time."""

import numpy as np

from paretostream.programs.jit import as_int, helper, inlined
from paretostream.programs.lanes import LANES
from paretostream.sbb.default.fitness import measure_symbiont, update_losses, update_odds
from paretostream.sbb.default.state import HOSTS, OUTSIDE, UNMEASURED, DefaultState
from paretostream.sbb.parts import gen_points, implements
from paretostream.sbb.window import EMPTY

POINT_GAP = 256
MAX_HOLE_SHARE = 1 / 16
MIN_CLASS_ROWS = 2
"""A label seen once may be a slip of the hand."""
PENALTY = 0.5
"""The charge for a unit of size, in nats of one row."""
CRISP_RIDGE = 2
RIDGE = 4
"""The precision of the prior on a weight."""
AMPLE_ROWS = 2000
"""Past this many rows of a class the charge grows, so that a long stream keeps a short model."""
PRIOR_ROWS = 20


@implements(gen_points, DefaultState)
def _gen_points(state: DefaultState) -> None:
    tally, plan = state.tally[0], state.plan[0]
    plan["credit"] -= 1
    start = 0 if _enrol_classes(state) else tally["tested"] // LANES * LANES
    for _ in range(0, tally["points"], POINT_GAP):
        _replace_gap(state)
        if tally["holes"] <= tally["points"] * MAX_HOLE_SHARE:
            break
    while tally["points"] < len(state.points.labels) and _draw_point(state, tally["points"]):
        tally["points"] += 1
    _test_points(state, start, tally["points"])
    tally["tested"] = tally["points"]
    _weigh_points(state)


@inlined
def trusted_rows(state: DefaultState, label: int) -> int:
    standing = state.classes[label]
    rows: int = state.window.counts[label] - standing["distrusted"] - standing["held_out"]
    return rows


@inlined
def _enrol_classes(state: DefaultState) -> bool:
    """Let the classes with enough rows bid. True if that changes who does."""
    changed = False
    for label, standing in enumerate(state.classes):
        active = trusted_rows(state, label) >= MIN_CLASS_ROWS
        changed |= active != standing["active"]
        standing["active"] = active
    state.stream.clock[0]["review"] |= changed
    return changed


@inlined
def _replace_gap(state: DefaultState) -> None:
    tally, points = state.tally[0], state.points
    start = tally["gap"]
    stop = min(start + POINT_GAP, tally["points"])
    for point in range(start, stop):
        if points.labels[point] != EMPTY and not points.archived[point]:
            release_point(state, point)
    for point in range(start, stop):
        if points.labels[point] == EMPTY:
            tally["holes"] -= _draw_point(state, point)
    _test_points(state, start, stop)
    tally["gap"] = stop if stop < tally["points"] else 0


@inlined
def release_point(state: DefaultState, point: int) -> None:
    points = state.points
    state.classes[points.labels[point]]["points"] -= 1
    points.labels[point], points.places[points.slots[point]] = EMPTY, OUTSIDE
    points.archived[point] = False
    state.tally[0]["holes"] += 1


@inlined
def _draw_point(state: DefaultState, point: int) -> bool:
    """Take a row from the class with the fewest points that still has one to give."""
    window, points, classes = state.window, state.points, state.classes
    label, fewest = EMPTY, len(points.labels)
    for rival, standing in enumerate(classes):
        if standing["active"] and standing["points"] < min(fewest, trusted_rows(state, rival)):
            label, fewest = rival, standing["points"]
    if label == EMPTY:
        return False
    standing, members = classes[label], window.members[label][: window.counts[label]]
    place = standing["cursor"]
    while True:
        place = place + 1 if place + 1 < len(members) else 0
        if points.places[members[place]] == OUTSIDE:
            break
    slot = members[place]
    standing["cursor"], standing["points"] = place, standing["points"] + 1
    points.labels[point], points.slots[point], points.places[slot] = label, slot, point
    for field in range(len(points.cells)):
        points.cells[field, point] = window.rows[slot, field]
    return True


@helper
def _test_points(state: DefaultState, start: int, stop: int) -> None:
    """Bring the cached odds and losses on some points up to date."""
    members = state.population.members
    for label in range(len(state.classes)):
        done = 0
        for host in range(HOSTS):
            slot = as_int(members[host, label])
            if not done >> slot & 1:
                done |= 1 << slot
                update_odds(state, label, slot, start, stop)
                if state.population.symbionts[label, slot]["size"] == UNMEASURED:
                    measure_symbiont(state, label, slot)
    for host in range(HOSTS):
        update_losses(state, host, start, stop)


@inlined
def _weigh_points(state: DefaultState) -> None:
    """Give each class the same total weight. The last class weight is the smallest of them."""
    weights, lightest = state.scratch.class_weights, 1.0
    for label, standing in enumerate(state.classes):
        weights[label] = standing["priority"] / (standing["points"] + 1)
        weights[label] *= standing["active"]
        unit = standing["priority"] / (standing["points"] + PRIOR_ROWS)
        standing["ridge"] = unit * (CRISP_RIDGE + (RIDGE - CRISP_RIDGE) * state.plan[0]["blur"])
        standing["penalty"] = unit * PENALTY * np.sqrt(1 + standing["points"] / AMPLE_ROWS)
        lightest = min(lightest, weights[label]) if standing["active"] else lightest
    weights[-1] = lightest
    for point in range(min(state.tally[0]["points"] + LANES, len(state.points.labels))):
        label = state.points.labels[point]
        state.scratch.weights[point] = weights[label] if label != EMPTY else 0
