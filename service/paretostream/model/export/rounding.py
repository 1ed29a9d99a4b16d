"""Numbers in the model's precision."""

import math
import struct

FLOAT32 = struct.Struct("<f")


def single(value: float) -> float:
    """The nearest float32. NaN, which stands for a field without a number, becomes 0."""
    try:
        return FLOAT32.unpack(FLOAT32.pack(value))[0] if value == value else 0.0
    except OverflowError:
        return math.copysign(math.inf, value)


def result(value: float) -> float:
    """As `single`, but a result that is too large or too small becomes 0."""
    value = single(value)
    return value if 2.0**-100 <= abs(value) < math.inf else 0.0


def ramp(value: float, start: float, end: float) -> float:
    """0 up to the start, 1 from the end on, and a straight line between."""
    height = (value - start) * (1 / (end - start))
    return 1.0 if height >= 1 else single(height) if height > 0 else 0.0
