"""Plain, slow twins of the kernels. They import nothing from the product, on purpose."""

import math
import struct
from fractions import Fraction

import numpy as np

SET, ADD, SUB, MUL, DIV, COS, LOG, EXP, FLIP = range(9)
REGISTER, ONE, NUMBER, ABOVE, BELOW, RAMP, IS, IS_NOT = range(8)

OPERATIONS = {
    SET: lambda target, operand: operand,
    ADD: lambda target, operand: target + operand,
    SUB: lambda target, operand: target - operand,
    MUL: lambda target, operand: target * operand,
    DIV: lambda target, operand: target / operand,
    COS: lambda target, operand: math.cos(operand) if abs(operand) <= 2**20 else 0.0,
    LOG: lambda target, operand: math.log(abs(operand)),
    EXP: lambda target, operand: math.exp(operand),
    FLIP: lambda target, operand: -target if target < operand else target,
}


def single(number):
    """The nearest float32."""
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def operate(op, target, operand):
    try:
        result = single(OPERATIONS[op](target, operand))
    except (ArithmeticError, ValueError):
        return 0.0
    return result if math.isfinite(result) and abs(result) >= 2.0**-100 else 0.0


def read_cell(source, cell, low, high):
    if source in (IS, IS_NOT):
        return float((struct.pack("d", cell) == struct.pack("d", low)) == (source == IS))
    if math.isnan(cell):
        return 0.0
    if source == NUMBER:
        return single(cell - low)
    if source == RAMP:
        return single(min(max((cell - low) * (1 / (high - low)), 0.0), 1.0))
    return float(cell > low if source == ABOVE else cell <= low)


def run_registers(code, row):
    """All eight registers after an array of instructions has run on one row of cells."""
    registers = [0.0] * 8
    for op, target, source, index, scale, low, high in code.tolist():
        if source == REGISTER:
            value = registers[index]
        else:
            value = 1.0 if source == ONE else read_cell(source, float(row[index]), low, high)
        registers[target] = operate(op, registers[target], single(value * scale))
    return registers


def run_program(code, row):
    """The program's bid on one row of cells."""
    return run_registers(code, row)[0]


def winning_label(symbionts, row):
    """The label of the highest bid among (label, code) pairs. The lowest label wins a tie."""
    return min((-run_program(code, row), label) for label, code in symbionts)[1]


def dominates(one, other):
    """Equation 1, on two vectors of outcomes or of distinctions."""
    one, other = np.asarray(one), np.asarray(other)
    return bool(np.all(one >= other) and np.any(one > other))


def front(vectors):
    """The vectors that none dominates, by index. One equal to an earlier one is dominated."""
    return [
        i
        for i, vector in enumerate(vectors)
        if not any(dominates(other, vector) for other in vectors)
        and not any(np.array_equal(other, vector) for other in vectors[:i])
    ]


def distinctions(outcomes):
    """Equation 2: a vector for each point, from 0/1 outcomes by host and then by point."""
    return [
        np.array([1 if g_i > g_j else 0 for g_i in column for g_j in column])
        for column in np.asarray(outcomes).T.tolist()
    ]


def point_front(outcomes):
    """A point that makes no distinction is never archived."""
    vectors = distinctions(outcomes)
    return [k for k in front(vectors) if vectors[k].any()]


def shared_fitness(vectors, rivals):
    """Equation 3 for every vector, with N counted over the vectors that `rivals` indexes."""
    crowd = sum((np.asarray(vectors[k], int) for k in rivals), np.zeros(len(vectors[0]), int))
    return [float(np.sum(np.asarray(vector) / (1 + crowd))) for vector in vectors]


def average_detection_rate(hits, labels):
    """Equation 5, exactly, over the classes that occur."""
    rates = [
        Fraction(sum(int(hit) for hit, of in zip(hits, labels, strict=True) if of == label))
        / list(labels).count(label)
        for label in set(labels)
    ]
    return sum(rates) / len(rates)
