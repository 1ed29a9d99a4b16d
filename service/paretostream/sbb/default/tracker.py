"""Two quick corrections of the champion, each chosen by its test-then-train record.

Where labels come in spells, an offset for each class follows them from row to row. A temperature
makes the probabilities honest. Sixteen candidates for each run side by side, one to a lane.
"""

import numpy as np

from paretostream.programs.functions import exp, log_abs
from paretostream.programs.interpreter import Floats
from paretostream.programs.jit import helper, inlined
from paretostream.programs.lanes import LANES, load, repeat, store, where
from paretostream.sbb.default.state import DefaultState

RATES = np.array([0] + [0.02, 0.1, 0.4, 1.0, 2.5] * 3, np.float32)
FADES = np.array([0] + [0.999] * 5 + [0.98] * 5 + [0.8] * 5, np.float32)
TEMPERATURES = np.array(
    [1, 0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.05, 1.1, 1.2, 1.4], np.float32
)
MEMORY = 1024
MIN_SWITCHES = 32
"""Changes of label within MEMORY rows. With fewer, offsets would only learn the present run."""
SPELL_SIGMAS = 4
"""Labels come in spells if they change this much less often than in a shuffled stream."""
ADVANTAGE = 0.97
"""Offsets are served only while their error is under this share of the plain champion's."""
MAX_EMPHASIS = 4.0
MAX_SURPRISE_ROWS = 1 << 16


@helper
def _softmax(shares: Floats) -> None:
    top, mass = repeat(np.float32(-np.inf)), repeat(np.float32(0))
    for at in range(0, shares.size, LANES):
        top = where(load(shares, at) > top, load(shares, at), top)
    for at in range(0, shares.size, LANES):
        gap = load(shares, at) - top
        store(shares, at, exp(where(gap > -30.0, gap, -30.0)))
        mass = mass + load(shares, at)
    for at in range(0, shares.size, LANES):
        store(shares, at, load(shares, at) / mass)


@inlined
def count_switch(state: DefaultState, label: int, share: float) -> None:
    """Count changes of label, beside how many a shuffled stream would have had."""
    tracking = state.tracker.tracking[0]
    tracking["switches"] += (label != tracking["label"]) - tracking["switches"] / MEMORY
    tracking["expected"] += 1 - share - tracking["expected"] / MEMORY
    tracking["label"] = label


@inlined
def track_offsets(state: DefaultState, row: int, label: int, share: float) -> None:
    tracker, shares, bids = state.tracker, state.scratch.shares, state.stream.scratch.bids
    if state.plan[0]["held_out"]:
        return
    switches, expected = tracker.tracking[0]["switches"], tracker.tracking[0]["expected"]
    if not MIN_SWITCHES <= switches < expected - SPELL_SIGMAS * np.sqrt(expected):
        for rival, standing in enumerate(state.classes):
            state.stream.offsets[rival] = standing["lead"]
        return
    for rival in range(len(shares)):
        bid = bids[rival, row] + state.classes[rival]["lead"]
        store(shares, rival * LANES, load(tracker.offsets, rival * LANES) + bid)
    _softmax(shares)
    state.classes[label]["tracked"] += 1
    step = 1 / min(state.classes[label]["tracked"] + MIN_SWITCHES, MEMORY)
    miss, past = 1.0 - load(shares, label * LANES), load(tracker.errors, label * LANES)
    store(tracker.errors, label * LANES, past + (miss * miss - past) * step)
    rates = load(RATES, 0) * min(1 / (share * len(shares)), MAX_EMPHASIS)
    errors = repeat(np.float32(0))
    for rival in range(len(shares)):
        push = rates * (1.0 * (rival == label) - load(shares, rival * LANES))
        faded = load(tracker.offsets, rival * LANES) * load(FADES, 0)
        store(tracker.offsets, rival * LANES, where(faded * faded > 1e-12, faded, 0.0) + push)
        errors = errors + load(tracker.errors, rival * LANES)
    store(shares, 0, errors)
    best, least = 0, shares[0, 0] * ADVANTAGE - 2 / MEMORY
    for lane in range(1, LANES):
        if shares[0, lane] < least:
            best, least = lane, shares[0, lane]
    for rival in range(len(shares)):
        offset = tracker.offsets[rival, best] + state.classes[rival]["lead"]
        state.stream.offsets[rival] = np.rint(offset * 100) / 100


@inlined
def track_temperature(state: DefaultState, row: int, label: int) -> None:
    """Score each temperature by its log loss, with the classes at their real frequencies."""
    shares, bids, stream = state.scratch.shares, state.stream.scratch.bids, state.stream
    for rival in range(len(shares)):
        bid = max(bids[rival, row] + stream.offsets[rival], -1e6)
        store(shares, rival * LANES, load(TEMPERATURES, 0) * bid)
    _softmax(shares)
    mass = repeat(np.float32(1e-30))
    for rival, standing in enumerate(state.classes):
        mass = mass + load(shares, rival * LANES) * standing["frequency"]
    own = load(shares, label * LANES) * state.classes[label]["frequency"]
    fade = 1 - 4 / min(stream.clock[0]["rows"] + 4, 4 * MAX_SURPRISE_ROWS)
    past = load(state.tracker.surprises, 0) * fade
    store(state.tracker.surprises, 0, past - log_abs(own / mass + 1e-4))
