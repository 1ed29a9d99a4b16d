"""The one interpreter: each instruction runs across a block of rows before the next starts."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from paretostream.programs.functions import cos, exp, log_abs
from paretostream.programs.instructions import LARGEST, REGISTERS, SMALLEST, Code, Op, Source
from paretostream.programs.jit import helper, inlined
from paretostream.programs.lanes import (
    LANES,
    Vector,
    absolute,
    as_bits,
    load,
    narrow,
    repeat,
    store,
    where,
)
from paretostream.records.cells import Cells

BLOCK = 256
"""Rows run at a time. The registers of a block stay in the first-level cache."""
CACHE_LINE = 64
OPERAND = REGISTERS * BLOCK

Floats = NDArray[np.float32]


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def new_registers() -> Floats:
    """Scratch space for `run`: a row for each register, and one for the operand."""
    return aligned_zeros((REGISTERS + 1, BLOCK), np.float32)


def padded(rows: int) -> int:
    """The width that an array needs for kernels to work on this many rows."""
    return -(-rows // LANES) * LANES


@helper
def run(code: Code, cells: Cells, start: int, stop: int, registers: Floats, bids: Floats) -> None:
    """Set bids[start:stop] to the program's bids on those rows of C-ordered cells.

    Work goes by whole lanes, so both arrays must reach that far past `stop`. The last block's
    values stay in `registers`.
    """
    for first in range(start, stop, BLOCK):
        rows = min(BLOCK, stop - first)
        for lane in range(0, rows, LANES):
            for register in range(REGISTERS):
                store(registers, register * BLOCK + lane, 0.0)
        for instruction in code:
            operand = instruction["index"] * BLOCK
            if instruction["source"] != Source.REGISTER:
                operand = OPERAND
                read_source(instruction, cells, first, rows, registers[REGISTERS])
            _apply(instruction, registers, operand, rows)
        for lane in range(0, rows, LANES):
            store(bids, first + lane, load(registers, lane))


@inlined
def read_source(instruction: np.void, cells: Cells, first: int, rows: int, out: Floats) -> None:
    """Put the unscaled value of any source but a register in out[:rows]."""
    source, low = instruction["source"], instruction["low"]
    column = instruction["index"] * cells.shape[1] + first
    if source == Source.NUMBER:
        for lane in range(0, rows, LANES):
            number = narrow(load(cells, column + lane) - low)
            store(out, lane, where(number == number, number, 0.0))
    else:
        _read_condition(instruction, cells, column, rows, out)


@helper
def _read_condition(
    instruction: np.void, cells: Cells, column: int, rows: int, out: Floats
) -> None:
    source, low = instruction["source"], instruction["low"]
    if source == Source.RAMP:
        slope = 1.0 / (instruction["high"] - low)
        for lane in range(0, rows, LANES):
            height = narrow((load(cells, column + lane) - low) * slope)
            height = where(height > 0.0, height, 0.0)
            store(out, lane, where(height < 1.0, height, 1.0))
    elif source == Source.ABOVE:
        for lane in range(0, rows, LANES):
            store(out, lane, where(load(cells, column + lane) > low, 1.0, 0.0))
    elif source == Source.BELOW:
        for lane in range(0, rows, LANES):
            store(out, lane, where(load(cells, column + lane) <= low, 1.0, 0.0))
    elif source == Source.ONE:
        for lane in range(0, rows, LANES):
            store(out, lane, 1.0)
    else:
        category = as_bits(repeat(low))
        hit = 1.0 if source == Source.IS else 0.0
        for lane in range(0, rows, LANES):
            store(out, lane, where(as_bits(load(cells, column + lane)) == category, hit, 1.0 - hit))


@inlined
def _apply(instruction: np.void, registers: Floats, operand: int, rows: int) -> None:
    """Each operation has a loop of its own, so that it is chosen once and not in every lane."""
    op, places = instruction["op"], (instruction["target"] * BLOCK, operand, rows)
    scale = instruction["scale"]
    if op == Op.ADD:
        _sweep(operator.add, registers, places, scale)
    elif op == Op.SUB:
        _sweep(operator.sub, registers, places, scale)
    elif op == Op.MUL:
        _sweep(operator.mul, registers, places, scale)
    elif op == Op.DIV:
        _sweep(operator.truediv, registers, places, scale)
    elif op == Op.COS:
        _sweep(_cos, registers, places, scale)
    elif op == Op.LOG:
        _sweep(_log, registers, places, scale)
    elif op == Op.EXP:
        _sweep(_exp, registers, places, scale)
    elif op == Op.FLIP:
        _sweep(_flip, registers, places, scale)
    else:
        _sweep(_set, registers, places, scale)


@inlined
def _sweep(
    combine: Callable[[Vector, Vector], Vector],
    registers: Floats,
    places: tuple[int, int, int],
    scale: float,
) -> None:
    target, operand, rows = places
    for lane in range(0, rows, LANES):
        result = combine(load(registers, target + lane), load(registers, operand + lane) * scale)
        size = absolute(result)
        store(registers, target + lane, where((size >= SMALLEST) & (size <= LARGEST), result, 0.0))


@inlined
def _set(_: Vector, operand: Vector) -> Vector:
    return operand


@inlined
def _cos(_: Vector, operand: Vector) -> Vector:
    return cos(operand)


@inlined
def _log(_: Vector, operand: Vector) -> Vector:
    return log_abs(operand)


@inlined
def _exp(_: Vector, operand: Vector) -> Vector:
    return exp(operand)


@inlined
def _flip(target: Vector, operand: Vector) -> Vector:
    return where(target < operand, 0.0 - target, target)
