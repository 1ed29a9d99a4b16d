"""What to do when one class's errors jump."""

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.state import DefaultState
from paretostream.sbb.window import EMPTY

MIN_MIXING = 0.15
"""Below this share of a shuffled stream's changes of label, classes are coming in runs."""
STALE_ROWS = 32
BURST_AGE = 100
SEVERE = 0.0
KEEP = 0.5


def answer_alarm(state: DefaultState, slots: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rows to keep. A jump within a run is a new kind of row, and contradicts nothing."""
    plan, classes, tracking = state.plan[0], state.classes, state.tracker.tracking[0]
    label, plan["alarm"] = plan["alarm"], EMPTY
    since = classes["suspect_since"][label]
    classes["evidence"] = 1
    classes["age"][label] = min(classes["age"][label], BURST_AGE)
    if tracking["switches"] < MIN_MIXING * tracking["expected"]:
        return slots
    entries = state.window.slots[slots]
    keep = entries["arrival"] > since
    fresh = np.bincount(entries["label"][keep], minlength=len(classes))
    for other in range(len(classes)):
        older = np.flatnonzero(~keep & (entries["label"] == other))
        classes["stale"][other] = stale = min(len(older), max(0, STALE_ROWS - 8 * fresh[other]))
        keep[older[len(older) - stale :]] = True
    plan["changed_at"], plan["next_review"] = since + 1, 0
    plan["drifts"] += 1
    plan["credit"] += 4 * len(classes)
    classes["pool"] = classes["age"] = fresh
    classes["frequency"] *= min(1, 4 * STALE_ROWS / classes["frequency"].min())
    classes["trials"] = classes["errors"] = 0
    return slots[keep]
