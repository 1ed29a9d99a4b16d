"""The values that decided an answer, found by trying others in their place, a field at a time."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from paretostream.model.symbolic.bidders import bidders
from paretostream.model.symbolic.expression import ANY_OTHER, Read, category_cell, reads
from paretostream.programs.instructions import Source
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, Cells, bits_of

if TYPE_CHECKING:
    from paretostream.model.model import Model

FIELDS_SHOWN = 5
MAX_TRIALS = 32
"""Other values tried in one field."""
MULTIPLES = (0.25, 0.5, 2.0, 4.0)
"""Of the record's own number. A formula has no thresholds to say which values matter."""
TRIAL_CELLS = 1 << 20
"""Bounds the memory that trying them takes."""


class Deciding(Struct):
    name: str
    value: float | str | None
    effect: float
    """The most that the winner's lead shrinks when this field alone holds another value."""


class _Trials(NamedTuple):
    values: Cells
    multiples: tuple[float, ...]

    def in_place_of(self, own: Cells) -> Cells:
        """Rows by trials."""
        with np.errstate(over="ignore"):
            return np.hstack([np.tile(self.values, (len(own), 1)), np.outer(own, self.multiples)])


def deciding(model: "Model", rows: Batch, labels: NDArray[np.int64]) -> Iterator[list[Deciding]]:
    """For each row, largest effect first. The batch's fields are the model's."""
    effects = np.zeros((len(rows), len(model.fields)))
    step = max(1, TRIAL_CELLS // (MAX_TRIALS * (len(model.fields) + len(model.classes))))
    for start in range(0, len(rows), step):
        some = slice(start, start + step)
        lead = _leads(model, rows.take(some), labels[some])
        for field, trials in _trials(model).items():
            values = trials.in_place_of(rows.cells[field, some])
            cells = rows.cells[:, some].repeat(values.shape[1], axis=1)
            cells[field] = values.ravel()
            tried = _leads(model, Batch(model.fields, cells), labels[some].repeat(values.shape[1]))
            effects[some, field] = lead - tried.reshape(values.shape).min(axis=1)
    importance = model.usage.changes if model.usage else [0] * len(model.fields)
    for row, of_row in enumerate(effects.clip(min=0)):
        # Where no field decides alone, the model's most important ones are shown.
        ranked = np.lexsort([np.negative(importance), -of_row])[: np.count_nonzero(of_row) or None]
        yield [
            Deciding(model.fields[field], _value(rows, field, row), tidy(of_row[field]))
            for field in ranked[:FIELDS_SHOWN]
        ]


def tidy(number: float) -> float:
    """Without the digits that single precision cannot vouch for."""
    return float(f"{number:.6g}")


def _leads(model: "Model", rows: Batch, labels: NDArray[np.int64]) -> Cells:
    """How far each row's label bids above the best other class."""
    bids = model.bids(rows) + model.offsets
    own = np.arange(len(model.classes)) == labels[:, np.newaxis]
    return np.asarray(bids[own] - np.where(own, -np.inf, bids).max(axis=1))


@lru_cache(maxsize=2)
def _trials(model: "Model") -> dict[int, _Trials]:
    used, trials = reads(bidder.bid for bidder in bidders(model)), {}
    for field, name in enumerate(model.fields):
        if own := [read for read in used if read.field == name]:
            codes = list(map(category_cell, model.codebook.get(name, ())))
            values = np.array([*codes, *(value for read in own for value in _either_side(read))])
            distinct = np.unique(bits_of(values)).view(np.float64)
            in_formula = any(read.source == Source.NUMBER for read in own)
            thinned = distinct[:: -(-len(distinct) // MAX_TRIALS)]
            trials[field] = _Trials(thinned, MULTIPLES if in_formula else ())
    return trials


def _either_side(read: Read) -> tuple[float, float]:
    """Two values that the read tells apart."""
    if read.source >= Source.IS:
        return read.cell, category_cell(ANY_OTHER if read.category is None else None)
    if read.source == Source.NUMBER:
        return read.low, read.low + 1
    return read.low, read.high if read.source == Source.RAMP else math.nextafter(read.low, math.inf)


def _value(rows: Batch, field: int, row: int) -> float | str | None:
    bits = int(bits_of(rows.cells)[field, row])
    return float(rows.cells[field, row]) if bits < MISSING_BITS else rows.texts.get(bits)
