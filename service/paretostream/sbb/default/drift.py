"""Forgetting: after a jump in one class's errors, and after a slow slide that raises no alarm."""

import math

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.champion import window_bids
from paretostream.sbb.default.state import DefaultState
from paretostream.sbb.default.watch import ALARMING
from paretostream.sbb.window import EMPTY

MIN_MIXING = 0.15
"""Below this share of a shuffled stream's changes of label, classes are coming in runs."""
STALE_ROWS = 32
BURST_AGE = 100
MAX_WITNESSES = 2048
SEVERE = 4
"""Errors that have grown this many times over show a new concept, not a passing spell."""
SEVERE_NATS = 6
LASTING_NATS = 16
"""The evidence needed, beyond what the best of the stream's many moments shows by chance."""
MIN_SPAN, MIN_ZONE_ROWS = 1024, 16
SLIDE_SIGMAS, SLIDE_SHARE = 2.5, 0.2
"""By how much errors must be higher at both ends than in the middle: beyond chance, and a share."""
RECHECK = 100
"""How much the evidence has to grow before an unconfirmed alarm is raised again."""

Slots = NDArray[np.intp]


def answer_alarm(state: DefaultState, slots: Slots) -> Slots:
    """The rows to keep. A jump within a run is a new kind of row, and contradicts nothing."""
    plan, classes = state.plan[0], state.classes
    label, plan["alarm"] = plan["alarm"], EMPTY
    if _comes_in_runs(state):
        classes["evidence"], classes["age"][label] = 1, min(classes["age"][label], BURST_AGE)
        return slots
    since = classes["suspect_since"][label]
    if _is_contradicted(state, slots, label, since):
        return _start_again(state, slots, since)
    classes["evidence"][label] = ALARMING / RECHECK
    return slots


def follow_slide(state: DefaultState, slots: Slots, horizon: int) -> Slots:
    """The rows to keep. A fit to a sliding concept suits the middle of its rows, not the ends."""
    now = state.stream.clock["rows"].item()
    start = max(state.plan["changed_at"].item(), now - horizon)
    if now - start < MIN_SPAN or _comes_in_runs(state) or state.classes["active"].sum() < 2:
        return slots
    zones = _zones(state, slots, start, now)
    if not zones:
        return slots
    sizes = np.array([len(zone) for zone in zones])
    rates = np.add.reduceat(_missed(state, np.concatenate(zones)), sizes.cumsum() - sizes) / sizes
    errors = rates.reshape(-1, 3).sum(axis=0)
    variances = ((rates * (1 - rates) + 1 / sizes) / sizes).reshape(-1, 3).sum(axis=0)
    excess, sigmas = errors[::2] - errors[1], np.sqrt(variances[::2] + variances[1])
    if (excess > SLIDE_SIGMAS * sigmas + SLIDE_SHARE * errors[1]).all():
        return _start_again(state, slots, (start + now) // 2)
    return slots


def _zones(state: DefaultState, slots: Slots, start: int, now: int) -> list[Slots]:
    """Samples of the first, middle and last fifth of the time, of each class that has all."""
    entries = state.window.slots
    edges = start + -(-np.arange(6) * (now - start + 1) // 5)
    fifths = np.split(slots, np.searchsorted(entries["arrival"][slots], edges))[1:6:2]
    labelled = [(fifth, entries["label"][fifth]) for fifth in fifths]
    zones = []
    for label in np.flatnonzero(state.classes["active"]):
        own = [fifth[labels == label] for fifth, labels in labelled]
        if min(map(len, own)) >= MIN_ZONE_ROWS:
            zones += [zone[:: len(zone) // MAX_WITNESSES + 1] for zone in own]
    return zones


def _comes_in_runs(state: DefaultState) -> bool:
    tracking = state.tracker.tracking[0]
    return bool(tracking["switches"] < MIN_MIXING * tracking["expected"])


def _missed(state: DefaultState, slots: Slots) -> NDArray[np.bool_]:
    return np.asarray(
        window_bids(state, slots).argmax(axis=1) != state.window.slots["label"][slots]
    )


def _is_contradicted(state: DefaultState, slots: Slots, label: int, since: int) -> bool:
    """Errors also jump when the champion changes, so one champion judges both old rows and new."""
    slots = slots[state.window.slots["label"][slots] == label]
    is_new = state.window.slots["arrival"][slots] > since
    old, new = slots[~is_new][-MAX_WITNESSES:], slots[is_new][-MAX_WITNESSES:]
    if not len(old) or not len(new):
        return False
    wrong = _missed(state, np.concatenate([old, new]))
    before, after = wrong[: len(old)], wrong[len(old) :]
    nats = (
        _entropy(wrong)
        - _entropy(before)
        - _entropy(after)
        - math.log(state.classes["pool"][label] + 1)
    )
    is_severe = after.mean() > SEVERE * before.mean()
    return bool(
        after.mean() > before.mean() and nats > (SEVERE_NATS if is_severe else LASTING_NATS)
    )


def _entropy(flags: NDArray[np.bool_]) -> float:
    return sum(n * math.log(len(flags) / n) for n in np.bincount(flags).tolist() if n)


def _start_again(state: DefaultState, slots: Slots, since: int) -> Slots:
    """Keep the rows since the change, and a few older ones of each class that has too few."""
    plan, classes, entries = state.plan[0], state.classes, state.window.slots[slots]
    keep = entries["arrival"] > since
    fresh = np.bincount(entries["label"][keep], minlength=len(classes))
    for label in range(len(classes)):
        older = np.flatnonzero(~keep & (entries["label"] == label))
        classes["stale"][label] = stale = min(len(older), max(0, STALE_ROWS - 8 * fresh[label]))
        keep[older[len(older) - stale :]] = True
    plan["changed_at"], plan["next_review"], plan["next_audit"] = since + 1, 0, 0
    plan["drifts"] += 1
    plan["credit"] += 4 * len(classes)
    classes["pool"] = classes["age"] = fresh
    classes["frequency"] *= min(1, 4 * STALE_ROWS / classes["frequency"].min())
    classes["trials"], classes["errors"], classes["evidence"] = 0, 0, 1
    return slots[keep]
