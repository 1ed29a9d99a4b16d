"""The prediction kernels: run a host's programs, pick winners, turn bids into shares."""

from collections.abc import Callable
from functools import cache, lru_cache

import numba
import numpy as np
from numpy.typing import NDArray

from paretostream.programs.blocks import clear_bids, gather, place_bid
from paretostream.programs.functions import exp
from paretostream.programs.instructions import INSTRUCTION, REGISTERS, Code
from paretostream.programs.interpreter import BLOCK, Floats, aligned_zeros
from paretostream.programs.jit import compiled_for, helper, kernel
from paretostream.programs.lanes import LANES, load, narrow, repeat, store, where, widen
from paretostream.records.cells import Cells

Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]

BIDS, SCORES, PROBABILITIES = range(3)
"""The planes of the kernel's output. It is given all three, or none when only labels matter."""
OFFSETS, SLOPES, INTERCEPTS = range(3)
"""The rows of the table of per-class constants. There may be a row of intercepts a winner."""


@lru_cache(maxsize=16)
def scratch_for(thread: int, fields: int, classes: int) -> tuple[Cells, Floats]:
    """The kernel's `block` and `scratch`. Kept, since aligning them costs more than a row does."""
    rows = REGISTERS + 1 + classes + 1
    return aligned_zeros((fields, BLOCK), np.float64), aligned_zeros((rows, BLOCK), np.float32)


@cache
def compiled_auction() -> Callable[..., None]:
    """One compiled form for cells of any layout, so that no array is copied to suit it."""
    integers = numba.int64[::1]
    code = numba.types.Array(numba.from_dtype(INSTRUCTION), 1, "C")
    host = code, numba.int64[:, ::1], numba.float64[:, ::1]
    cells = numba.types.Array(numba.float64, 2, "A", readonly=True)
    scratch = numba.float64[:, ::1], numba.float32[:, ::1]
    planes = numba.float64[:, :, ::1]
    return compiled_for(_auction, *host, cells, integers, *scratch, integers, planes)


@kernel
def _auction(
    code: Code,
    symbionts: Integers,
    constants: Doubles,
    cells: Cells,
    columns: Integers,
    block: Cells,
    scratch: Floats,
    winners: Integers,
    planes: Doubles,
) -> None:
    """`symbionts` has a row for each: its class, and where its code starts and stops."""
    registers, bids = scratch[: REGISTERS + 1], scratch[REGISTERS + 1 :]
    for first in range(0, cells.shape[1], BLOCK):
        rows = min(BLOCK, cells.shape[1] - first)
        gather(cells, columns, first, rows, block)
        clear_bids(bids, constants.shape[1], rows)
        for symbiont in symbionts:
            place_bid(code[symbiont[1] : symbiont[2]], symbiont[0], block, rows, registers, bids)
        _pick_winners(bids, constants[OFFSETS], rows, winners[first:])
        if len(planes):
            _fill_planes(bids, constants, winners, first, rows, planes)


@helper
def _pick_winners(bids: Floats, offsets: Doubles, rows: int, winners: Integers) -> None:
    for lane in range(0, rows, LANES):
        best, winner = repeat(-np.inf), repeat(0)
        for label in range(len(offsets)):
            bid = widen(load(bids, label * BLOCK + lane)) + offsets[label]
            winner = where(bid > best, label, winner)
            best = where(bid > best, bid, best)
        store(winners, lane, winner)


@helper
def _fill_planes(
    bids: Floats, constants: Doubles, winners: Integers, first: int, rows: int, planes: Doubles
) -> None:
    by_winner = len(constants) > INTERCEPTS + 1
    for label in range(constants.shape[1]):
        for row in range(first, first + rows):
            bid = np.float64(bids[label, row - first])
            intercept = constants[INTERCEPTS + winners[row] * by_winner, label]
            planes[BIDS, label, row] = planes[SCORES, label, row] = bid
            planes[PROBABILITIES, label, row] = bid * constants[SLOPES, label] + intercept
    for plane in range(SCORES, PROBABILITIES + 1):
        for lane in range(first, first + rows, LANES):
            _softmax(planes[plane], lane)


@helper
def _softmax(plane: Doubles, lane: int) -> None:
    stop, stride = plane.size, plane.shape[1]
    top, mass = repeat(-np.inf), repeat(0.0)
    for at in range(lane, stop, stride):
        top = where(load(plane, at) > top, load(plane, at), top)
    for at in range(lane, stop, stride):
        store(plane, at, widen(exp(narrow(load(plane, at) - top))))
        mass = mass + load(plane, at)
    for at in range(lane, stop, stride):
        store(plane, at, load(plane, at) / mass)
