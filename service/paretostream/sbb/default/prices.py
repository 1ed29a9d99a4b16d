"""What a term costs its host: a charge for its size, and one for its weight."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import Code, Source
from paretostream.programs.jit import helper, inlined

TERM_SIZE = 0.05
RAMP_DISCOUNT = 0.85
RAMP_EASE = 3.0
"""A factor has size 1, less the discount if it is the widest ramp, whose ridge is also eased."""
PRODUCT_RIDGE = 1.75
"""There are far more products than single conditions, so each further factor must show more."""
BEND = 2.0

Spreads = NDArray[np.float64]
"""For each field: where its usual range starts, its width or UNUSABLE, and the stream's blur."""
START, WIDTH, BLUR = 0, 1, 2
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
        stiffness *= PRODUCT_RIDGE / (1 + RAMP_EASE * softness * softness)
    return size, stiffness


@inlined
def _softness(ramp: np.void, spreads: Spreads) -> float:
    """1 for a ramp that spans its field's usual range, less for one that is steeper or flatter."""
    low, high = min(ramp["low"], ramp["high"]), max(ramp["low"], ramp["high"])
    start, width = spreads[ramp["index"], START], spreads[ramp["index"], WIDTH]
    shared = max(min(high, start + width) - max(low, start), 0.0)
    spanned = shared / max(width, 1e-300) * min(2 * shared / (high - low), 1.0)
    return float(spanned * spreads[ramp["index"], BLUR])


@inlined
def easing(stiffness: float, weight: float) -> float:
    """The charge for a weight turns from square to linear, or strong terms would come in copies."""
    return float(np.sqrt(1 + stiffness * (weight / BEND) ** 2))


@inlined
def weight_charge(stiffness: float, weight: float) -> float:
    """The pseudo-Huber function, whose slope is stiffness × weight / easing."""
    return BEND * BEND * (easing(stiffness, weight) - 1)
