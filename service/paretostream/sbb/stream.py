"""What every profile keeps about the stream: its clock, its classes and the champion's record."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.interpreter import BLOCK, Floats, aligned_zeros, new_registers
from paretostream.programs.jit import inlined
from paretostream.programs.random import Generator, generator
from paretostream.records.cells import Cells

Records = NDArray[Any]
"""An array of a structured type. One of length 1 holds a group of scalars."""

CLOCK = np.dtype([("rows", "i8"), ("generation", "i8"), ("winner", "i8"), ("review", "?")])
CLASS = np.dtype([("rows", "i8"), ("first", "i8"), ("last", "i8"), ("scored", "f8")])

SCORED_ROWS = 2048
"""A class's counts in the confusion matrix halve at this many rows, so they follow the present."""


class StreamScratch(NamedTuple):
    block: Cells
    bids: Floats
    registers: Floats


class Stream(NamedTuple):
    clock: Records
    rng: Generator
    classes: Records
    confusion: NDArray[np.float64]
    """Test-then-train counts, by true class and then by predicted class."""
    offsets: NDArray[np.float64]
    """Part of the champion's bids that its programs do not hold."""
    decision: NDArray[np.float64]
    """Added to the bids when the answer is picked, for an objective or a budget."""
    scratch: StreamScratch


def new_stream(seed: int, fields: int, classes: int) -> Stream:
    scratch = StreamScratch(
        aligned_zeros((fields, BLOCK), np.float64),
        aligned_zeros((classes + 1, BLOCK), np.float32),
        new_registers(),
    )
    return Stream(
        np.zeros(1, CLOCK),
        generator(seed),
        np.zeros(classes, CLASS),
        np.zeros((classes, classes)),
        np.zeros(classes),
        np.zeros(classes),
        scratch,
    )


def carry_stream(old: Stream, new: Stream, kept: NDArray[np.intp]) -> None:
    """Copy into a stream of other sizes, where the `kept` classes come first."""
    new.clock[:], new.rng[:] = old.clock, old.rng
    new.classes[: len(kept)] = old.classes[kept]
    new.offsets[: len(kept)], new.decision[: len(kept)] = old.offsets[kept], old.decision[kept]
    new.confusion[: len(kept), : len(kept)] = old.confusion[np.ix_(kept, kept)]


@inlined
def count_row(stream: Stream, label: int) -> None:
    clock, seen = stream.clock[0], stream.classes[label]
    clock["rows"] += 1
    clock["winner"] = -1
    if seen["rows"] == 0:
        seen["first"] = clock["rows"]
    seen["rows"] += 1
    seen["last"] = clock["rows"]


@inlined
def score_row(stream: Stream, row: int, label: int) -> None:
    """Count the champion's answer to a row of the block, and note the highest bid's class."""
    winner, best, answer, chosen = 0, -np.inf, 0, -np.inf
    for rival in range(len(stream.classes)):
        bid = stream.scratch.bids[rival, row] + stream.offsets[rival]
        if bid > best:
            winner, best = rival, bid
        if bid + stream.decision[rival] > chosen:
            answer, chosen = rival, bid + stream.decision[rival]
    stream.clock[0]["winner"] = winner
    stream.confusion[label, answer] += 1
    seen = stream.classes[label]
    seen["scored"] += 1
    if seen["scored"] >= SCORED_ROWS:
        seen["scored"] /= 2
        for rival in range(len(stream.classes)):
            stream.confusion[label, rival] /= 2
