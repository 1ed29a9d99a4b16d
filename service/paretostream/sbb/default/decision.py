"""From bids to answers: the calibration, and the offsets that an objective or a budget asks for."""

import math

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.champion import window_bids
from paretostream.sbb.default.leads import give_leads
from paretostream.sbb.default.state import HELD_OUT, DefaultState
from paretostream.sbb.default.tracker import TEMPERATURES
from paretostream.sbb.settings import Settings

ALARMS = 200
"""False alarms among a class's held-out rows, if it has that many to spare. They fix it to 7%."""
EMPHASIS = 0.5
STALE_INTERCEPT = 0.2


def favour_negatives(state: DefaultState, positive: int, max_fpr: float) -> None:
    """Weigh the positive class down, which moves the loss's attention to the top of the ranking."""
    state.classes["priority"][positive] = EMPHASIS * math.sqrt(max_fpr)


def settle(state: DefaultState, settings: Settings) -> None:
    """Fix what is served with the champion. Only a stale intercept moves between reviews."""
    classes, plan, decision = state.classes, state.plan[0], state.stream.decision
    plan["reviews"] += 1
    give_leads(state)
    plan["slope"] = round(float(TEMPERATURES[state.tracker.surprises.argmin()]), 2)
    classes["intercept"] = _log_shares(state).round(2)
    if settings.objective == "accuracy":
        decision[:] = decision_offsets(state, settings)
    elif settings.max_fpr and (classes["positive"] & classes["active"]).any():
        positive = int(classes["positive"].argmax())
        decision[positive] = -_threshold(state, positive, settings.max_fpr)


def intercepts(state: DefaultState) -> NDArray[np.float64]:
    """The last review's, so that a model does not change with each row, unless they are far out."""
    settled, present = state.classes["intercept"], _log_shares(state).round(1)
    return np.where(np.abs(present - settled) > STALE_INTERCEPT, present, settled)


def decision_offsets(state: DefaultState, settings: Settings) -> NDArray[np.float64]:
    if settings.objective == "accuracy":
        return np.asarray((intercepts(state) / state.plan["slope"]).round(4))
    return state.stream.decision


def _log_shares(state: DefaultState) -> NDArray[np.float64]:
    counts = state.classes["frequency"] + 0.5
    return np.asarray(np.log(counts / counts.sum()))


def _threshold(state: DefaultState, positive: int, rate: float) -> float:
    """The lead over all other bids that this share of the held-out negatives gives the positive."""
    slots = np.flatnonzero(state.points.places == HELD_OUT)
    if not len(slots):
        return round(-math.log(rate), 4)
    bids, labels = window_bids(state, slots), state.window.slots["label"][slots]
    leads = bids[:, positive] - np.delete(bids, positive, axis=1).max(axis=1)
    weights = state.classes["frequency"][labels] / np.bincount(labels)[labels]
    # Weights are whole hundredths, so many rows can share a lead, but none half-way between.
    return round(round(upper_quantile(leads, weights, rate), 2) + 0.005, 3)


def upper_quantile(values: NDArray[np.float64], weights: NDArray[np.float64], rate: float) -> float:
    """A value that a new draw exceeds with about this chance, and no more where values tie."""
    order = np.argsort(-values, kind="stable")
    reached = weights[order].cumsum()
    reached /= reached[-1]
    place = np.searchsorted(reached, rate, side="right") - 1
    if place < 0:
        # Too few rows to show so rare an event. Bids are log odds, whose tail falls as exp(−x).
        return float(values[order[0]]) + math.log(reached[0] / rate)
    return float(values[order[place]])
