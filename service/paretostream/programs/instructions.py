"""The instruction set, as data. Kernels, model files, explanations and exports all follow it.

A program runs once a row on eight float32 registers that start at zero, and bids register 0. An
instruction reads a source, multiplies it by its scale, and combines that operand with its target
register. The source, the operand and the result are each what double precision gives, rounded to
float32. A result that is not a number, or whose size is outside SMALLEST to LARGEST, becomes 0.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

REGISTERS = 8
SMALLEST = 2.0**-100
LARGEST = float(np.finfo(np.float32).max)
COS_LIMIT = 2.0**20
"""Past this size a float32 says little about an angle, and its cosine counts as 0."""


class Op(IntEnum):
    SET = 0
    ADD = 1
    SUB = 2
    MUL = 3
    DIV = 4
    COS = 5
    LOG = 6
    EXP = 7
    FLIP = 8


class Source(IntEnum):
    REGISTER = 0
    ONE = 1
    NUMBER = 2
    ABOVE = 3
    BELOW = 4
    RAMP = 5
    IS = 6
    IS_NOT = 7


OP_FORMULAS = {
    Op.SET: "{operand}",
    Op.ADD: "{target} + {operand}",
    Op.SUB: "{target} - {operand}",
    Op.MUL: "{target} * {operand}",
    Op.DIV: "{target} / {operand}",
    Op.COS: "cos({operand})",
    Op.LOG: "log(abs({operand}))",
    Op.EXP: "exp({operand})",
    Op.FLIP: "(-{target} if {target} < {operand} else {target})",
}

SOURCE_FORMULAS = {
    Source.NUMBER: "{x} - {low}",
    Source.ABOVE: "{x} > {low}",
    Source.BELOW: "{x} <= {low}",
    Source.RAMP: "min(max(({x} - {low}) * (1 / ({high} - {low})), 0), 1)",
}
"""Sources that read the field `index` as a number. They give 0 for a category or a missing value.

The others: REGISTER is the register `index`, and ONE is 1. IS gives 1 when the field's cell has the
bits of `low`, which is a category or MISSING, and IS_NOT gives 1 when it has not.
"""

INSTRUCTION = np.dtype(
    [
        ("op", np.uint8),
        ("target", np.uint8),
        ("source", np.uint8),
        ("index", np.uint16),
        ("scale", np.float32),
        ("low", np.float64),
        ("high", np.float64),
    ]
)

Code = NDArray[Any]
"""A one-dimensional array of INSTRUCTION."""
