"""Label noise: find a flat floor of wrong labels, and distrust the rows that it explains.

Balancing the classes magnifies noise, as a rare class is then mostly other classes' rows. Honest
overlap must not be taken for it, so a floor counts only if it is the same wherever one looks.
"""

import numpy as np
from numpy.typing import NDArray

from paretostream.sbb.default.prices import UNUSABLE, WIDTH
from paretostream.sbb.default.regions import find_regions, find_tails
from paretostream.sbb.default.state import DISTRUSTED, HELD_OUT, OUTSIDE, DefaultState

MIN_ROWS = 256
MAX_CELLS = 8192
"""Fields times classes. Past it, the search for regions would take too much memory."""
SUSPECT_ERROR = 0.25
"""Noise is looked for only while the champion misses this share of some class."""
MAX_NOISE = 0.45
MIN_WITNESSES = 20
EXPLAINED = 0.6
"""The share of dissent that the floor must explain, in the largest class and in the rest."""
TRUST_NATS = 3.5
AUDITS = 16
"""Audits of a noisy stream while it grows by a factor of e."""
MAX_INTERVAL = 1 << 16
RELEARN = 30
"""Generations for a class whose trusted rows have all changed."""

Table = NDArray[np.float64]


def audit(state: DefaultState, slots: NDArray[np.intp], now: int) -> bool:
    """Judge every row's label anew. True if any row's standing has changed."""
    plan, classes, places = state.plan[0], state.classes, state.points.places
    missed = classes["errors"] > SUSPECT_ERROR * classes["trials"] + 2
    cells = (state.spreads[:, WIDTH] != UNUSABLE).sum() * len(classes)
    if len(slots) < MIN_ROWS or not 0 < cells <= MAX_CELLS or not (plan["noise"] or missed.any()):
        return False
    labels = state.window.slots["label"][slots]
    floor, doubted = _judge(state, slots, labels)
    if bool(floor) != bool(plan["noise"]):
        classes["trials"] = classes["errors"] = 0
    plan["noise"], age = floor, now - plan["changed_at"]
    plan["next_audit"] = now + (min(age // AUDITS, MAX_INTERVAL) if floor else age // 2)
    doubted &= places[slots] != HELD_OUT
    moved = doubted != (places[slots] == DISTRUSTED)
    places[slots[moved]] = np.where(doubted[moved], DISTRUSTED, OUTSIDE)
    trusted = np.bincount(labels[~doubted], minlength=len(classes))
    change = np.minimum(np.bincount(labels[moved], minlength=len(classes)) / (trusted + 1), 1)
    classes["promise"] += change
    plan["credit"] += RELEARN * change.sum()
    return bool(moved.any())


def _judge(
    state: DefaultState, slots: NDArray[np.intp], labels: NDArray[np.int32]
) -> tuple[float, NDArray[np.bool_]]:
    """The floor, and the rows whose label it explains."""
    usable, classes = state.spreads[:, WIDTH] != UNUSABLE, len(state.classes)
    rows = state.window.rows[slots][:, usable]
    regions = find_regions(rows, labels, classes)
    counts = np.zeros((regions.max() + 1, classes))
    np.add.at(counts, (regions, labels), 1)
    stands_for = np.maximum(state.classes["pool"] / np.maximum(counts.sum(axis=0), 1), 1)
    floor = noise_floor(counts * stands_for)
    if not floor:
        return floor, np.zeros(len(slots), np.bool_)
    leads = (counts * stands_for).argmax(axis=1)[regions] == labels
    doubted = ~(leads | _credible(counts, stands_for, floor)[regions, labels])
    for tail in find_tails(rows, state.spreads[usable]):
        held = np.bincount(labels[tail], minlength=classes)[np.newaxis].astype(float)
        doubted[tail] &= ~_credible(held, stands_for, floor)[0, labels[tail]]
    return floor, doubted


def noise_floor(rows: Table) -> float:
    """The chance that a row gets one particular wrong label, or 0. `rows` is regions by classes."""
    sizes, leaders, rivals = rows.sum(axis=1), rows.argmax(axis=1), rows.shape[1] - 1
    dissent = sizes - rows.max(axis=1)
    major = leaders == rows.sum(axis=0).argmax()
    if min(sizes[major].sum(), sizes[~major].sum()) < MIN_WITNESSES:
        return 0.0
    # Each class's rate where it does not lead. Flat noise gives all classes the same.
    outside = leaders[:, np.newaxis] != np.arange(rivals + 1)
    rates = (rows * outside).sum(axis=0) / np.maximum(
        (sizes[:, np.newaxis] * outside).sum(axis=0), 1
    )
    usual = np.quantile(dissent / sizes, 0.25, method="inverted_cdf", weights=sizes) / rivals
    floor = float(min(np.median(rates), usual))
    for side in major, ~major:
        expected = floor * rivals * sizes[side].sum()
        if not EXPLAINED * dissent[side].sum() <= expected <= 2 * dissent[side].sum() + 4:
            return 0.0
    return floor if floor * rivals < MAX_NOISE else 0.0


def _credible(counts: Table, stands_for: Table, floor: float) -> NDArray[np.bool_]:
    """Where a label is well above the floor, by a Poisson likelihood ratio."""
    expected = floor * (counts * stands_for).sum(axis=1, keepdims=True) / stands_for
    nats = (counts * np.log(np.maximum(counts, 1) / expected) - counts + expected).round(4)
    credible: NDArray[np.bool_] = (counts > 2 * expected) & (nats > TRUST_NATS)
    return credible
