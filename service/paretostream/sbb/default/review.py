"""The slow decisions, made now and then: what to forget, what to distrust, what not to read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.drift import answer_alarm, follow_slide
from paretostream.sbb.default.fields import survey_fields
from paretostream.sbb.default.noise import audit
from paretostream.sbb.default.prices import UNUSABLE, WIDTH
from paretostream.sbb.default.state import UNMEASURED, DefaultState
from paretostream.sbb.window import EMPTY, occupied

MIN_INTERVAL, MAX_INTERVAL = 16, 1 << 16
HORIZON = 1 << 21
"""Rows over which the reservoirs reach back, on a stream that never drifts."""
MIN_FREQUENCY_ROWS = 2048
CRISP = 0.04
BLURRED = 0.14
"""Average error rates."""
MAX_VOTES = 100
MIN_ABSENCE = 500_000
ABSENCE_GAPS = 20
"""A class retires once it has been away this many of its usual gaps, and MIN_ABSENCE rows."""


class Verdict(NamedTuple):
    slots: NDArray[np.intp]
    """The rows that stay, oldest first."""
    classes: NDArray[np.intp]
    changed: bool
    """Whether the points have to be drawn again."""


def review(state: DefaultState) -> Verdict:
    plan, now = state.plan[0], int(state.stream.clock["rows"][0])
    slots = occupied(state.window)
    stored, changed = len(slots), False
    if plan["alarm"] != EMPTY:
        slots = answer_alarm(state, slots)
    if now >= plan["next_review"]:
        slots = follow_slide(state, slots, HORIZON)
        interval = (now - plan["changed_at"]) // 4
        plan["next_review"] = now + min(max(interval, MIN_INTERVAL), MAX_INTERVAL)
        plan["blur"] = _blur(state)
        spreads = survey_fields(state.window, slots, plan["blur"])
        changed = bool(((spreads == UNUSABLE) != (state.spreads == UNUSABLE))[:, WIDTH].any())
        state.spreads[:], state.population.symbionts["size"] = spreads, UNMEASURED
        if changed:
            plan["credit"] += 8 * len(state.classes)
            state.classes["age"] = np.minimum(state.classes["age"], 1000)
        _fade_counts(state)
        if now >= plan["next_audit"]:
            changed |= audit(state, slots, now)
        if plan["noise"]:
            plan["next_review"] = min(plan["next_review"], plan["next_audit"])
    return Verdict(slots, _present_classes(state, now), changed or len(slots) < stored)


def _blur(state: DefaultState) -> float:
    """Overlapping classes want many gentle ramps, and distinct ones a few steps."""
    if state.plan["noise"][0]:
        return 0.0
    trials = state.classes["trials"]
    weights = np.minimum(trials, MAX_VOTES)
    errors = (state.classes["errors"] / np.maximum(trials, 1) * weights).sum()
    share = (errors + 1) / (weights.sum() + 2)
    return float(np.clip((share - CRISP) / (BLURRED - CRISP), 0, 1))


def _fade_counts(state: DefaultState) -> None:
    classes = state.classes
    classes["pool"] *= min(1, HORIZON / classes["pool"].sum())
    frequency = classes["frequency"]
    enough = max(MAX_INTERVAL / frequency.sum(), MIN_FREQUENCY_ROWS / frequency.min())
    frequency *= min(1, enough, HORIZON / frequency.sum())


def _present_classes(state: DefaultState, now: int) -> NDArray[np.intp]:
    seen = state.stream.classes
    usual_gap = (seen["last"] - seen["first"]) / np.maximum(seen["rows"] - 1, 1)
    present = now - seen["last"] <= np.maximum(MIN_ABSENCE, ABSENCE_GAPS * usual_gap)
    # A model needs two classes, and an old rival is better than no answer.
    present[np.argsort(-seen["rows"] * ~present, kind="stable")[: max(0, 2 - present.sum())]] = True
    return np.flatnonzero(present)
