"""Conditions anchored in the data: their constants are values that real rows hold."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import Source
from paretostream.programs.interpreter import Floats
from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.programs.random import Generator, below, chance, uniform
from paretostream.records.cells import Cells

STEP_CHANCE = 0.2
LINE_CHANCE = 0.3
FINEST, COARSEST = -15, 15
POWERS = np.array([10.0**exponent for exponent in range(COARSEST + 1)])
MAX_WIDTH = 1e300

Anchors = NDArray[np.int64]


@helper
def draw_operand(
    factor: Record, field: int, cells: Cells, anchors: Anchors, rng: Generator
) -> None:
    """A test for a category, a step or a ramp, by what a drawn row holds in the field."""
    value = cells[field, anchors[below(rng, len(anchors))]]
    factor["index"], factor["low"], factor["high"] = field, value, 0.0
    if np.isnan(value):
        factor["source"] = (Source.IS if chance(rng, 0.7) else Source.IS_NOT).value
        return
    factor["source"] = (Source.ABOVE if chance(rng, 0.5) else Source.BELOW).value
    if chance(rng, STEP_CHANCE):
        return
    # The farthest of several rows makes a wide ramp: a hinge, or nearly a straight line.
    other = value
    for _ in range(1 << 2 * below(rng, 3)):
        drawn = cells[field, anchors[below(rng, len(anchors))]]
        if abs(drawn - value) > abs(other - value):
            other = drawn
    if chance(rng, LINE_CHANCE):
        for row in anchors:
            value = cells[field, row] if cells[field, row] < value else value
            other = cells[field, row] if cells[field, row] > other else other
    if chance(rng, 0.5):
        value, other = other, value
    _set_ramp(factor, value, other)


@helper
def _set_ramp(factor: Record, low: float, high: float) -> None:
    if 1 / MAX_WIDTH < abs(high - low) < MAX_WIDTH:
        factor["source"], factor["low"], factor["high"] = Source.RAMP.value, low, high


@helper
def nudge_operand(factor: Record, cells: Cells, anchors: Anchors, rng: Generator) -> None:
    """A neighbour of the condition, on the same field."""
    source, low, high = factor["source"], factor["low"], factor["high"]
    field = as_int(factor["index"])
    if chance(rng, 0.25):
        draw_operand(factor, field, cells, anchors, rng)
    elif chance(rng, 0.2) or source >= Source.IS.value:
        _invert(factor)
    elif source == Source.RAMP:
        shift = (uniform(rng) - 0.5) * (high - low) * 1.8
        if chance(rng, 0.5):
            _set_ramp(factor, low + shift, high)
        else:
            _set_ramp(factor, low, high + shift)
    else:
        nearest = np.inf
        for _ in range(1 << below(rng, 6)):
            drawn = cells[field, anchors[below(rng, len(anchors))]]
            if 0 < abs(drawn - low) < abs(nearest - low):
                nearest = factor["low"] = drawn


@inlined
def _invert(factor: Record) -> None:
    source = as_int(factor["source"])
    if source == Source.RAMP:
        factor["low"], factor["high"] = factor["high"], factor["low"]
    elif source >= Source.IS.value:
        factor["source"] = Source.IS.value + Source.IS_NOT.value - source
    else:
        factor["source"] = Source.ABOVE.value + Source.BELOW.value - source


@helper
def tidy_operand(factor: Record, cells: Cells, base: Floats) -> None:
    """Make the constants round. A step moves to the middle of the gap that it stands in."""
    source, low, high = factor["source"], factor["low"], factor["high"]
    if source == Source.RAMP:
        slack = abs(high - low) / 32
        _set_ramp(factor, _round_within(low, slack), _round_within(high, slack))
    elif source < Source.IS.value:
        under, over = -np.inf, np.inf
        for row in range(len(base)):
            value = cells[factor["index"], row] if base[row] > 0 else np.nan
            under = value if under < value <= low else under
            over = value if low < value < over else over
        middle = _round_within(under / 2 + over / 2, (over - under) / 8)
        if under <= middle < over and np.isfinite(middle):
            factor["low"] = middle


@helper
def _round_within(value: float, slack: float) -> float:
    """The decimal with the fewest digits that is this close."""
    for exponent in range(COARSEST, FINEST - 1, -1):
        power = POWERS[abs(exponent)]
        rounded = np.rint(value / power) * power if exponent > 0 else np.rint(value * power) / power
        if abs(rounded - value) <= slack:
            return float(rounded) + 0.0
    return value
