"""The register machine's arithmetic, as operators."""

import math

from paretostream.model.export.rounding import result, single


class Register(float):
    """A float32. A result that is undefined, too large or too small becomes 0."""

    def __add__(self, other: float) -> "Register":
        return register(float(self) + single(other))

    def __sub__(self, other: float) -> "Register":
        return register(float(self) - single(other))

    def __mul__(self, other: float) -> "Register":
        return register(float(self) * single(other))

    def __truediv__(self, other: float) -> "Register":
        return register(float(self) / (single(other) or math.inf))

    def __neg__(self) -> "Register":
        return register(-float(self))

    def __lt__(self, other: float) -> bool:
        return float(self) < single(other)


def register(value: float) -> Register:
    return Register(result(value))


def scaled(weight: float, value: float) -> float:
    return single(single(weight) * single(value))


def cos(value: float) -> Register:
    return register(math.cos(single(value)) if abs(single(value)) <= 2.0**20 else 0.0)


def log(value: float) -> Register:
    return register(math.log(single(value) or 1.0))


def exp(value: float) -> Register:
    return register(math.exp(min(single(value), 128.0)))
