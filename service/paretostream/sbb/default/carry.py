"""Moving what has been learned into a state of other sizes."""

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.state import DISTRUSTED, HELD_OUT, OUTSIDE, DefaultState
from paretostream.sbb.stream import carry_stream
from paretostream.sbb.window import EMPTY, carry_window

Indices = NDArray[np.intp]


def carry_state(old: DefaultState, new: DefaultState, slots: Indices, kept: Indices) -> None:
    """Fill a blank state with these slots of the window. The `kept` classes come first."""
    count = len(kept)
    # These two follow from the new sizes.
    row_limit, held_out = new.plan["row_limit"].item(), new.plan["held_out"].item()
    carry_stream(old.stream, new.stream, kept)
    carry_window(old.window, new.window, slots, kept)
    new.plan[:], new.plan["row_limit"], new.plan["held_out"] = old.plan, row_limit, held_out
    new.tally["crowned"] = old.tally["crowned"]
    new.spreads[: len(old.spreads)] = old.spreads
    new.classes[:count] = old.classes[kept]
    new.population.symbionts[:count] = old.population.symbionts[kept]
    new.population.code[:count] = old.population.code[kept]
    new.population.members[:, :count] = old.population.members[:, kept]
    new.population.ranking[:] = old.population.ranking
    new.tracker.tracking[:], new.tracker.surprises[:] = old.tracker.tracking, old.tracker.surprises
    new.tracker.offsets[:count] = old.tracker.offsets[kept]
    new.tracker.errors[:count] = old.tracker.errors[kept]
    new.points.places[: len(slots)] = np.minimum(old.points.places[slots], OUTSIDE)
    for name, place in ("distrusted", DISTRUSTED), ("held_out", HELD_OUT):
        labels = new.window.slots["label"][new.points.places == place]
        new.classes[name] = np.bincount(labels, minlength=len(new.classes))
    _carry_archive(old, new, slots)


def _carry_archive(old: DefaultState, new: DefaultState, slots: Indices) -> None:
    """Make the archive the first points of a new state, whose window holds these old slots."""
    moved = np.full(len(old.window.slots), EMPTY)
    moved[slots] = np.where(
        new.points.places[: len(slots)] == OUTSIDE, np.arange(len(slots)), EMPTY
    )
    members = old.points.archive[: old.tally["archive"].item()]
    kept = moved[old.points.slots[members[old.points.archived[members]]]]
    kept, points = kept[kept != EMPTY][-len(new.points.labels) :], new.points
    size = new.tally["points"] = new.tally["archive"] = len(kept)
    points.cells[:, :size], points.slots[:size] = new.window.rows[kept].T, kept
    points.labels[:size], points.archived[:size] = new.window.slots["label"][kept], True
    points.places[kept] = points.archive[:size] = np.arange(size)
    new.classes["points"] = np.bincount(points.labels[:size], minlength=len(new.classes))


def thinned(slots: Indices, labels: NDArray[np.int32], limit: int) -> Indices:
    """At most `limit` of the slots, with the largest classes thinned evenly over time."""
    if len(slots) <= limit:
        return slots
    order = np.empty(len(slots), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        # Ranks in a scrambled order, so that any first few of them are spread over the class.
        order[members] = np.argsort(np.argsort(np.arange(len(members)) * 0x9E3779B1 % 2**32))
    return slots[np.sort(np.argsort(order, kind="stable")[:limit])]
