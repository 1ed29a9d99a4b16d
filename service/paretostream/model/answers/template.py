"""Predictions as text: a line's fixed parts, filled in for each row by a kernel.

An object for each answer, and a general encoder's digits, would cost more than reading the input.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from paretostream.model.answers.digits import MAX_SHARE_BYTES, Text, write_share
from paretostream.model.auction import Doubles, Integers
from paretostream.programs.jit import compiled_for, inlined, kernel
from paretostream.programs.lanes import LANES, load, store

if TYPE_CHECKING:
    from paretostream.model.model import Prediction

_NEWLINE = ord("\n")


class Blank(IntEnum):
    """What the kernel fills in. Scores and probabilities take the classes in turn."""

    LABEL = 0
    SCORE = 1
    PROBABILITY = 2
    NOTE = 3
    END = 4


Part = bytes | Blank


class Filled(NamedTuple):
    text: memoryview
    starts: NDArray[np.int64]
    """Where each row's text starts, and then where the last one ends."""


class Template:
    def __init__(self, parts: Sequence[Part], labels: Sequence[bytes]) -> None:
        """`labels` has the text of each class's label."""
        blanks, before = [], [b""]
        for part in parts:
            if isinstance(part, Blank):
                blanks.append(part)
                before.append(b"")
            else:
                before[-1] += part
        pieces = [*before, *labels]
        self._blanks = np.array([*blanks, Blank.END], np.int64)
        self._bounds = np.cumsum([0, *map(len, pieces)])
        self._pieces = np.frombuffer(b"".join(pieces) + bytes(LANES), np.uint8)
        longest_blanks = len(blanks) * MAX_SHARE_BYTES + max(map(len, labels))
        self._longest = sum(map(len, before)) + longest_blanks

    def fill(self, prediction: "Prediction", notes: bytes = b"") -> Filled:
        """`notes` has a line for each row, if the template has a place for one."""
        labels, scores, probabilities, _ = prediction
        text = np.empty(len(labels) * self._longest + len(notes) + 2 * LANES, np.uint8)
        starts = np.empty(len(labels) + 1, np.int64)
        size = compiled_fill()(
            self._blanks,
            self._bounds,
            self._pieces,
            labels,
            scores,
            probabilities,
            notes,
            text,
            starts,
        )
        return Filled(text.data[:size], starts)


@cache
def compiled_fill() -> Callable[..., int]:
    integers, shares = numba.int64[::1], numba.float64[:, :]
    pieces = numba.types.Array(numba.uint8, 1, "C", readonly=True)
    rows = integers, shares, shares, numba.typeof(b"")
    return compiled_for(_fill, integers, integers, pieces, *rows, numba.uint8[::1], integers)


@kernel
def _fill(
    blanks: Integers,
    bounds: Integers,
    pieces: Text,
    labels: Integers,
    scores: Doubles,
    probabilities: Doubles,
    notes: bytes,
    text: Text,
    starts: Integers,
) -> int:
    """The pieces are the text before each blank, and then the labels."""
    at = noted = starts[0] = 0
    for row in range(len(labels)):
        score = probability = 0
        for piece, blank in enumerate(blanks):
            at = _copy(pieces, bounds, piece, text, at)
            if blank == Blank.SCORE:
                at, score = write_share(scores[row, score], text, at), score + 1
            elif blank == Blank.PROBABILITY:
                at = write_share(probabilities[row, probability], text, at)
                probability += 1
            elif blank == Blank.LABEL:
                at = _copy(pieces, bounds, len(blanks) + labels[row], text, at)
            elif blank == Blank.NOTE:
                while noted < len(notes) and notes[noted] != _NEWLINE:
                    text[at] = notes[noted]
                    at, noted = at + 1, noted + 1
                noted += 1
        starts[row + 1] = at
    return at


@inlined
def _copy(pieces: Text, bounds: Integers, piece: int, text: Text, at: int) -> int:
    """By whole lanes. What lands past the piece's end is overwritten next."""
    start = bounds[piece]
    size: int = bounds[piece + 1] - start
    store(text, at, load(pieces, start))
    for lane in range(LANES, size, LANES):
        store(text, at + lane, load(pieces, start + lane))
    return at + size
