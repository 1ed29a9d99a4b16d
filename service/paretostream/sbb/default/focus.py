"""Choosing the points that a lesson works on, by how much each could change the loss."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.interpreter import Floats
from paretostream.programs.jit import helper
from paretostream.programs.lanes import LANES, absolute, load, repeat, total, where
from paretostream.programs.random import Generator, uniform
from paretostream.records.cells import Cells
from paretostream.sbb.default.terms import FOCUS_ROWS, Lesson


@helper
def choose_focus(
    lesson: Lesson, rows: Cells, slots: NDArray[np.int32], negligible: float, rng: Generator
) -> None:
    """Take each point with a chance that follows its gradient, and weight it up to match."""
    focus, gradient = lesson.focus, lesson.gradient[: len(slots)]
    room = min(FOCUS_ROWS, len(focus.gradient))
    certain = np.float32(_certain_gradient(gradient, room, negligible))
    count, owed = 0, np.float32(uniform(rng)) * certain
    for point in range(len(slots)):
        share = min(abs(gradient[point]), certain)
        owed += share
        if owed >= certain and share > 0 and count < room:
            owed -= certain
            focus.gradient[count] = gradient[point] * (certain / share)
            focus.curvature[count] = lesson.curvature[point] * (certain / share)
            lesson.work[0, count] = slots[point]
            count += 1
    lesson.header[0]["rows"] = count
    for first in range(0, count, LANES):
        for row in range(first, first + LANES):
            if row >= count:
                focus.gradient[row] = focus.curvature[row] = 0
            source = rows[int(lesson.work[0, min(row, count - 1)])]
            for field in range(len(source)):
                focus.cells[field, row] = source[field]


@helper
def _certain_gradient(gradient: Floats, room: int, negligible: float) -> float:
    """The gradient from which a point is always taken, such that about `room` points are."""
    certain = np.inf
    for _ in range(4):
        large, small = repeat(np.float32(0)), repeat(np.float32(0))
        for lane in range(0, len(gradient), LANES):
            size = absolute(load(gradient, lane))
            large = large + where(size >= certain, 1.0, 0.0)
            small = small + where(size >= certain, 0.0, size)
        certain = max(total(small) / max(room - total(large), 1.0), negligible)
    return certain
