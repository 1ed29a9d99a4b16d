"""A program as a sum of terms, each a weight times a product of conditions between 0 and 1.

A lesson takes one symbiont apart into terms, changes them, and writes them back as instructions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.programs.interpreter import Floats, aligned_zeros, read_source
from paretostream.programs.jit import Record, helper, inlined
from paretostream.programs.lanes import LANES, load, store
from paretostream.records.cells import Cells
from paretostream.sbb.default.prices import UNUSABLE, WIDTH, Spreads
from paretostream.sbb.stream import Records

MAX_TERMS = 96
MAX_FACTORS = 3
MAX_LENGTH = MAX_TERMS * (MAX_FACTORS + 1)
FOCUS_ROWS = 2048
ANCHORS = 64
BIAS = 0
"""The first term has no factors."""
TRIAL = MAX_TERMS
"""A spare term, for a candidate that is being tried."""
PRODUCT_REGISTER = 1

LESSON = np.dtype([("rows", "i8"), ("terms", "i8"), ("ridge", "f8"), ("penalty", "f8")])


class Terms(NamedTuple):
    factors: Code
    sizes: NDArray[np.int64]
    weights: NDArray[np.float64]


class Focus(NamedTuple):
    """A weighted sample of the points that one symbiont can do something about."""

    cells: Cells
    gradient: Floats
    curvature: Floats
    residual: Floats
    values: Floats
    """Each term's value on each row."""


class Fit(NamedTuple):
    """A quadratic model of the loss in the terms' weights."""

    inverse: NDArray[np.float64]
    slopes: NDArray[np.float64]
    steps: NDArray[np.float64]
    border: NDArray[np.float64]


class Lesson(NamedTuple):
    header: Records
    terms: Terms
    focus: Focus
    fit: Fit
    gradient: Floats
    """Minus the derivative of the loss by the symbiont's bid, on every point."""
    curvature: Floats
    work: Floats
    anchors: NDArray[np.int64]
    spreads: Spreads


def new_lesson(points: int, spreads: Spreads) -> Lesson:
    fields = len(spreads)
    width, slots = min(points, FOCUS_ROWS + LANES), MAX_TERMS + 1
    gradient, curvature, residual = aligned_zeros((3, width), np.float32)
    return Lesson(
        np.zeros(1, LESSON),
        Terms(np.zeros((slots, MAX_FACTORS), INSTRUCTION), np.zeros(slots, int), np.zeros(slots)),
        Focus(
            aligned_zeros((fields, width), np.float64),
            gradient,
            curvature,
            residual,
            aligned_zeros((slots + 3, width), np.float32),
        ),
        Fit(np.zeros((slots, slots)), np.zeros(slots), np.zeros(slots), np.zeros(slots + 3)),
        aligned_zeros((points,), np.float32),
        aligned_zeros((points,), np.float32),
        aligned_zeros((5, max(width, 1024)), np.float32),
        np.zeros(ANCHORS, np.int64),
        spreads,
    )


@helper
def read_terms(code: Code, spreads: Spreads, terms: Terms) -> int:
    """Take a program apart, leaving out terms that read an unusable field. Returns their count."""
    terms.sizes[BIAS], terms.weights[BIAS] = 0, 0.0
    count, size, allowed = 1, 0, True
    for instruction in code:
        if instruction["source"] == Source.ONE:
            terms.weights[BIAS] = instruction["scale"]
            continue
        if instruction["source"] != Source.REGISTER:
            terms.factors[count, size] = instruction
            allowed &= spreads[instruction["index"], WIDTH] != UNUSABLE
            size += 1
        if instruction["op"] == Op.ADD:
            terms.sizes[count], terms.weights[count] = size, instruction["scale"]
            count, size, allowed = count + allowed, 0, True
    return count


@helper
def write_terms(terms: Terms, count: int, code: Code) -> int:
    """Returns the length of the program. Weights are rounded, to be easy to read."""
    length = 0
    for term in range(count):
        size, weight = terms.sizes[term], np.rint(terms.weights[term] * 100) / 100
        if weight == 0:
            continue
        for place in range(size):
            code[length] = terms.factors[term, place]
            _set(code[length], (Op.MUL if place else Op.SET).value, PRODUCT_REGISTER, 1.0)
            length += 1
        if size != 1:
            last = code[length]
            last["source"] = (Source.REGISTER if size else Source.ONE).value
            last["index"], last["low"], last["high"] = PRODUCT_REGISTER * (size > 0), 0.0, 0.0
            length += 1
        _set(code[length - 1], Op.ADD.value, 0, weight)
    return length


@inlined
def _set(instruction: Record, op: int, target: int, scale: float) -> None:
    instruction["op"], instruction["target"], instruction["scale"] = op, target, scale


@helper
def copy_term(terms: Terms, source: int, target: int) -> None:
    terms.sizes[target], terms.weights[target] = terms.sizes[source], terms.weights[source]
    for place in range(terms.sizes[source]):
        terms.factors[target, place] = terms.factors[source, place]


@helper
def read_factor(factor: Record, cells: Cells, first: int, rows: int, out: Floats) -> None:
    read_source(factor, cells, first, rows, out)


@helper
def multiply_out(
    factors: Code, cells: Cells, first: int, rows: int, spare: Floats, out: Floats
) -> None:
    """The product of the factors on some rows."""
    if len(factors) == 0:
        for lane in range(0, rows, LANES):
            store(out, lane, 1.0)
        return
    read_factor(factors[0], cells, first, rows, out)
    for factor in factors[1:]:
        read_factor(factor, cells, first, rows, spare)
        for lane in range(0, rows, LANES):
            store(out, lane, load(out, lane) * load(spare, lane))
