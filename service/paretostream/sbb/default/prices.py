"""What a term costs its host: a charge for its size, and one for its weight."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import Code, Source
from paretostream.programs.jit import Record, helper, inlined

TERM_SIZE = 0.05
RAMP_DISCOUNT = 0.85
RAMP_EASE = 3.0
"""A factor has size 1, less the discount if it is the widest ramp, whose ridge is also eased."""
PRODUCT_RIDGE = 1.75
"""There are far more products than single conditions, so each further factor must show more."""
CRISP_BEND, BEND = 0.6, 2.0
"""The weight at which its charge turns linear, for classes that stand apart and that overlap."""
VARIETY_SIZE = 2.0

Spreads = NDArray[np.float64]
"""For each field: where its usual range starts, its width or UNUSABLE, the stream's blur, and the
logarithm of how many times more categories it has than a few."""
START, WIDTH, BLUR, VARIETY = COLUMNS = range(4)
UNUSABLE = -1.0


@helper
def price(factors: Code, spreads: Spreads) -> tuple[float, float]:
    """What a term is charged for its size, and for the square of its weight.

    A wide ramp has few ways to fit noise and moves bids little, so both charges fall with width.
    """
    size, stiffness = TERM_SIZE, 1 / PRODUCT_RIDGE
    for factor in factors:
        softness = _softness(factor, spreads) if factor["source"] == Source.RAMP else 0.0
        size += 1 - RAMP_DISCOUNT * softness
        if factor["source"] >= Source.IS.value:
            size += VARIETY_SIZE * spreads[factor["index"], VARIETY]
        stiffness *= PRODUCT_RIDGE / (1 + RAMP_EASE * softness * softness)
    return size, stiffness


@inlined
def _softness(ramp: Record, spreads: Spreads) -> float:
    """1 for a ramp that spans its field's usual range, less for one that is steeper or flatter."""
    low, high = min(ramp["low"], ramp["high"]), max(ramp["low"], ramp["high"])
    start, width = spreads[ramp["index"], START], spreads[ramp["index"], WIDTH]
    shared = max(min(high, start + width) - max(low, start), 0.0)
    spanned = shared / max(width, 1e-300) * min(2 * shared / (high - low), 1.0)
    return float(spanned * spreads[ramp["index"], BLUR])


@inlined
def _bend(spreads: Spreads) -> float:
    return float(CRISP_BEND + (BEND - CRISP_BEND) * spreads[0, BLUR])


@inlined
def easing(stiffness: float, weight: float, spreads: Spreads) -> float:
    """The charge for a weight turns from square to linear, or strong terms would come in copies."""
    return float(np.sqrt(1 + stiffness * (weight / _bend(spreads)) ** 2))


@inlined
def weight_charge(stiffness: float, weight: float, spreads: Spreads) -> float:
    """The pseudo-Huber function, whose slope is stiffness × weight / easing."""
    return _bend(spreads) ** 2 * (easing(stiffness, weight, spreads) - 1)
