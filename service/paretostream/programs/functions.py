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

# Taylor series, economised by Chebyshev polynomials over the reduced range. Highest power first.
EXP_SERIES = (
    2.764018224736217e-06,
    2.488446163856036e-05,
    0.0001984117026651832,
    0.0013888801745124016,
    0.008333333385671311,
    0.04166666704058592,
    0.16666666666554392,
    0.49999999999438505,
    1.0000000000000069,
    1.0000000000000135,
)
ATANH_SERIES = (
    0.19609371565717856,
    0.22174159531509063,
    0.285721683828098,
    0.399999948692763,
    0.6666666667965866,
    1.9999999999999465,
)
SIN_SERIES = (
    1.5411323304011223e-10,
    -2.5030275855505022e-08,
    2.7556953125711044e-06,
    -0.00019841266685854521,
    0.008333333320374104,
    -0.16666666666467006,
    0.9999999999999498,
)


@inlined
def _series(x: Vector, terms: tuple[float, ...]) -> Vector:
    """Horner's rule on pairs of terms, which halves the chain of steps that wait for each other."""
    odd, square = len(terms) % 2, x * x
    value = repeat(terms[0]) if odd else fused(x, terms[0], terms[1])
    for index in range(2 - odd, len(terms), 2):
        value = fused(value, square, fused(x, terms[index], terms[index + 1]))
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
