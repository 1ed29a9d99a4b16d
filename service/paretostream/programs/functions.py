"""exp, log and cos on float32 lanes.

Each is a series in double precision, good to about 1e-13, then rounded. So it almost always gives
the float32 nearest to the true value, as an exported model's own library does, and it gives the
same bits on every CPU, which a system library does not promise.
"""

import math

from paretostream.programs.instructions import COS_LIMIT, LARGEST
from paretostream.programs.jit import inlined
from paretostream.programs.lanes import (
    Vector,
    absolute,
    as_bits,
    from_bits,
    fused,
    narrow,
    repeat,
    where,
    widen,
)

# Adding this rounds a double to an integer, and leaves that integer in its low bits.
ROUNDER = 1.5 * 2.0**52
ROUNDER_BITS = 0x4338_0000_0000_0000
MANTISSA_WIDTH = 52
SQRT_HALF_BITS = 0x3FE6_A09E_667F_3BCD
LN_2 = math.log(2)
PI_REMAINDER = 1.2246467991473532e-16
EXP_LIMIT = 128.0

EXP_SERIES = tuple(1 / math.factorial(n) for n in range(10, -1, -1))
ATANH_SERIES = tuple(2 / n for n in range(15, 0, -2))
SIN_SERIES = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(17, 0, -2))


@inlined
def _series(x: Vector, coefficients: tuple[float, ...]) -> Vector:
    value = repeat(coefficients[0])
    for index in range(1, len(coefficients)):
        value = fused(value, x, coefficients[index])
    return value


@inlined
def exp(lanes: Vector) -> Vector:
    lanes = where(lanes > -EXP_LIMIT, lanes, -EXP_LIMIT)
    x = widen(where(lanes < EXP_LIMIT, lanes, EXP_LIMIT))
    shifted = fused(x, 1 / LN_2, ROUNDER)
    power = _series(fused(shifted - ROUNDER, -LN_2, x), EXP_SERIES)
    return narrow(from_bits(as_bits(power) + (as_bits(shifted) << MANTISSA_WIDTH)))


@inlined
def log_abs(lanes: Vector) -> Vector:
    """log|x|, or 0 where that is not finite."""
    size = absolute(lanes)
    bits = as_bits(widen(size))
    exponent = (bits - SQRT_HALF_BITS) >> MANTISSA_WIDTH
    mantissa = from_bits(bits - (exponent << MANTISSA_WIDTH))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    doublings = from_bits(exponent + ROUNDER_BITS) - ROUNDER
    value = fused(doublings, LN_2, ratio * _series(ratio * ratio, ATANH_SERIES))
    return where((size > 0.0) & (size <= LARGEST), narrow(value), 0.0)


@inlined
def cos(lanes: Vector) -> Vector:
    """Computed as a sine about the nearest zero, so that small results keep their precision."""
    x = widen(lanes)
    shifted = fused(x, 1 / math.pi, -0.5) + ROUNDER
    half_turns = (shifted - ROUNDER) + 0.5
    angle = fused(half_turns, PI_REMAINDER, fused(half_turns, math.pi, 0.0 - x))
    sine = angle * _series(angle * angle, SIN_SERIES)
    value = from_bits(as_bits(sine) ^ (as_bits(shifted) << 63))
    return where(absolute(lanes) <= COS_LIMIT, narrow(value), 0.0)
