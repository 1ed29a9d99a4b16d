"""Numbers in the model's precision."""

import math
import struct


def single(value: float) -> float:
    """The nearest float32. NaN, which stands for a field without a number, becomes 0."""
    try:
        return 0.0 if math.isnan(value) else float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def result(value: float) -> float:
    """As `single`, but a result that is too large or too small becomes 0."""
    value = single(value)
    return value if 2.0**-100 <= abs(value) < math.inf else 0.0


def ramp(value: float, start: float, end: float) -> float:
    """0 up to the start, 1 from the end on, and a straight line between."""
    return min(max(single((value - start) * (1 / (end - start))), 0.0), 1.0)
