"""The paper profile's populations, as flat arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import INSTRUCTION, Code
from paretostream.programs.interpreter import Floats, aligned_zeros, padded
from paretostream.records.cells import Cells
from paretostream.sbb.pareto import WIDTH, BitSets, Flags
from paretostream.sbb.stream import Records, Stream
from paretostream.sbb.window import EMPTY, Window

POINTS, POINT_GAP = 120, 20
HOSTS, HOST_GAP = 120, 60
KEPT_POINTS, KEPT_HOSTS = POINTS - POINT_GAP, HOSTS - HOST_GAP
MAX_MEMBERS = 40
MAX_LENGTH = 48
MAX_SYMBIONTS = HOSTS * MAX_MEMBERS + 1

PLAN = np.dtype(
    [("window", "i8"), ("warmup", "i8"), ("increment", "f8"), ("pareto", "?"), ("started", "?")]
)
TALLY = np.dtype(
    [("symbionts", "i8"), ("point_front", "i8"), ("host_front", "i8"), ("champion", "i8")]
)
HOST = np.dtype([("size", "i2"), ("members", "i2", padded(MAX_MEMBERS))])
SYMBIONT = np.dtype(
    [
        ("label", "i4"),
        ("length", "i4"),
        ("size", "i4"),
        ("hosts", "i2"),
        ("position", "i2"),
        ("fingerprint", "i8"),
    ]
)
GENE = np.dtype([("op", "u2"), ("target", "u2"), ("source", "u2"), ("index", "u2")])
"""An instruction without the constants, which the paper's programs do not have."""

Genome = Records


class Points(NamedTuple):
    """The survivors come first and the gap last, so that new points fill the last lanes."""

    cells: Cells
    labels: NDArray[np.int32]
    """EMPTY where the window had no row left to give."""
    arrivals: NDArray[np.int64]


class Symbionts(NamedTuple):
    info: Records
    genomes: Genome
    code: Code
    """Each genome's translation, `size` instructions long."""
    bids: Floats
    """Symbionts by points."""
    order: NDArray[np.int32]
    """The living symbionts, then the free slots."""
    signatures: NDArray[np.int32]
    """A hash of the bids of each symbiont in `order`."""
    origins: NDArray[np.float64]
    """What programs subtract from each field, so that large values keep their differences."""
    tally: Records


class PaperScratch(NamedTuple):
    solvers: BitSets
    front: Flags
    chosen: Flags
    scores: Floats
    worth: Floats
    class_points: BitSets
    genes: Genome


class PaperState(NamedTuple):
    stream: Stream
    window: Window
    plan: Records
    points: Points
    symbionts: Symbionts
    hosts: Records
    """Oldest first."""
    solved: BitSets
    scratch: PaperScratch


def new_state(stream: Stream, window: Window) -> PaperState:
    fields, classes = window.rows.shape[1], len(window.counts)
    points = Points(
        aligned_zeros((fields, WIDTH), np.float64),
        np.full(WIDTH, EMPTY, np.int32),
        np.zeros(WIDTH, np.int64),
    )
    symbionts = Symbionts(
        np.zeros(MAX_SYMBIONTS, SYMBIONT),
        np.zeros((MAX_SYMBIONTS, MAX_LENGTH), GENE),
        np.zeros((MAX_SYMBIONTS, MAX_LENGTH), INSTRUCTION),
        aligned_zeros((MAX_SYMBIONTS, WIDTH), np.float32),
        np.arange(MAX_SYMBIONTS, dtype=np.int32),
        np.zeros(MAX_SYMBIONTS, np.int32),
        np.zeros(fields),
        np.zeros(1, TALLY),
    )
    scratch = PaperScratch(
        aligned_zeros((2, WIDTH), np.int64),
        np.zeros(POINTS, np.bool_),
        np.zeros(POINTS, np.bool_),
        np.zeros(WIDTH, np.float32),
        aligned_zeros((WIDTH + 1, WIDTH), np.float32),
        np.zeros((2, classes), np.int64),
        np.zeros(MAX_LENGTH, GENE),
    )
    hosts, solved = np.zeros(HOSTS, HOST), aligned_zeros((2, WIDTH), np.int64)
    return PaperState(stream, window, np.zeros(1, PLAN), points, symbionts, hosts, solved, scratch)
