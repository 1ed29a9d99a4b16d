"""The default profile's populations, as flat arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import INSTRUCTION, Code
from paretostream.programs.interpreter import Floats, aligned_zeros, padded
from paretostream.programs.lanes import LANES
from paretostream.records.cells import Cells
from paretostream.sbb.default.prices import COLUMNS, Spreads
from paretostream.sbb.default.terms import MAX_LENGTH, Lesson, new_lesson
from paretostream.sbb.pareto import WIDTH, BitSets, Flags
from paretostream.sbb.stream import Records, Stream
from paretostream.sbb.window import EMPTY, Window

HOSTS = 6
"""A host has one symbiont for each class, so a class has at most this many."""

OUTSIDE, DISTRUSTED, HELD_OUT = -1, -2, -3
"""What a row of the window can be, other than a point."""

UNMEASURED = -1.0
"""The size of a symbiont that has yet to be priced by the present spreads."""

PLAN = np.dtype(
    [
        ("warmup", "i8"),
        ("increment", "f8"),  # 0 when it adapts
        ("pareto", "?"),
        ("row_limit", "i8"),
        ("credit", "f8"),  # generations paid for and not yet run
        ("held_out", "i8"),  # negatives of a class to keep for a budget's threshold, or 0
        ("bursting", "?"),
        ("reviews", "i8"),
        ("next_review", "i8"),
        ("blur", "f8"),  # from 0, for classes that stand apart, to 1, for those that overlap
        ("slope", "f8"),  # of the calibration that is served
        ("alarm", "i8"),  # the class whose errors have jumped, or EMPTY
        ("changed_at", "i8"),  # the row at which the last drift began
        ("drifts", "i8"),
        ("noise", "f8"),  # the chance that a row is given one particular wrong label
        ("next_audit", "i8"),
    ]
)
CLASS_STATE = np.dtype(
    [
        ("pool", "f8"),  # the rows of which the window holds a uniform sample
        ("frequency", "f8"),  # a count that fades
        ("age", "f8"),  # rows since the class appeared or the stream drifted
        ("promise", "f8"),  # how much a lesson for this class is likely to bring
        ("priority", "f8"),  # the total weight of its points
        ("stale", "i8"),  # rows from before a drift, kept until new ones come
        ("distrusted", "i8"),
        ("held_out", "i8"),
        ("positive", "?"),
        ("lead", "f8"),  # a head start in the bidding
        ("intercept", "f8"),  # of the calibration that is served
        ("points", "i8"),
        ("cursor", "i8"),
        ("active", "?"),
        ("penalty", "f8"),  # what its symbiont is charged for its size
        ("ridge", "f8"),  # and for its weights
        ("tracked", "i8"),  # rows on which the offsets have been tried
        ("trials", "f8"),
        ("errors", "f8"),
        ("evidence", "f8"),  # the likelihood ratio of a jump in its error rate
        ("suspect_since", "i8"),
    ]
)
TALLY = np.dtype(
    [
        ("points", "i8"),
        ("tested", "i8"),  # the points that have outcomes
        ("holes", "i8"),
        ("gap", "i8"),  # where the next slice to be replaced starts
        ("archive", "i8"),
        ("taught", "i8"),
        ("crowned", "i8"),  # the generation in which the champion last changed
    ]
)
SYMBIONT = np.dtype([("length", "i4"), ("size", "f8"), ("weight", "f8")])
TRACKING = np.dtype([("label", "i8"), ("switches", "f8"), ("expected", "f8")])


class Points(NamedTuple):
    cells: Cells
    labels: NDArray[np.int32]
    """EMPTY for a hole, left by a row that the window dropped."""
    slots: NDArray[np.int32]
    archived: Flags
    archive: NDArray[np.int32]
    places: NDArray[np.int32]
    """For each slot of the window: its point, OUTSIDE, DISTRUSTED or HELD_OUT."""


class Population(NamedTuple):
    symbionts: Records
    """Classes by HOSTS, like `code`."""
    code: Code
    odds: Floats
    """exp(bid) on each point."""
    members: NDArray[np.int32]
    """Hosts by classes."""
    losses: Floats
    hits: NDArray[np.uint16]
    """Each host's 0/1 outcomes, sixteen points to an entry."""
    fitness: NDArray[np.float64]
    """A loss: lower is fitter."""
    ranking: NDArray[np.int32]
    """The champion first. The last host is the gap."""


class Tracker(NamedTuple):
    """Classes by lanes. Each lane follows the stream with its own rate or temperature."""

    tracking: Records
    offsets: Floats
    errors: Floats
    surprises: Floats


class DefaultScratch(NamedTuple):
    weights: Floats
    class_weights: Floats
    shares: Floats
    solvers: BitSets
    front: Flags
    lesson: Lesson


class DefaultState(NamedTuple):
    stream: Stream
    window: Window
    plan: Records
    classes: Records
    tally: Records
    spreads: Spreads
    points: Points
    population: Population
    tracker: Tracker
    scratch: DefaultScratch


def new_points(capacity: int, slots: int, fields: int) -> Points:
    # An odd number of cache lines to a column, or all columns would compete for the same sets.
    width = padded(capacity) | LANES
    return Points(
        aligned_zeros((fields, width), np.float64),
        np.full(width, EMPTY, np.int32),
        np.zeros(width, np.int32),
        np.zeros(width, np.bool_),
        np.zeros(WIDTH, np.int32),
        np.full(slots, OUTSIDE, np.int32),
    )


def new_state(stream: Stream, window: Window, capacity: int) -> DefaultState:
    (slots, fields), classes = window.rows.shape, len(window.counts)
    points = new_points(capacity, slots, fields)
    width, spreads = len(points.labels), np.zeros((fields, len(COLUMNS)))
    population = Population(
        np.zeros((classes, HOSTS), SYMBIONT),
        np.zeros((classes, HOSTS, MAX_LENGTH), INSTRUCTION),
        aligned_zeros((HOSTS, classes, width), np.float32),
        np.zeros((HOSTS, classes), np.int32),
        aligned_zeros((HOSTS, width), np.float32),
        np.zeros((HOSTS, width // LANES), np.uint16),
        np.zeros(HOSTS),
        np.arange(HOSTS, dtype=np.int32),
    )
    tracker = Tracker(
        np.zeros(1, TRACKING),
        np.zeros((classes, LANES), np.float32),
        np.zeros((classes, LANES), np.float32),
        np.zeros((1, LANES), np.float32),
    )
    scratch = DefaultScratch(
        aligned_zeros((width,), np.float32),
        np.zeros(classes + 1, np.float32),
        np.zeros((classes, LANES), np.float32),
        np.zeros((2, WIDTH), np.int64),
        np.zeros(WIDTH, np.bool_),
        new_lesson(width, spreads),
    )
    return DefaultState(
        stream,
        window,
        np.zeros(1, PLAN),
        np.zeros(classes, CLASS_STATE),
        np.zeros(1, TALLY),
        spreads,
        points,
        population,
        tracker,
        scratch,
    )
