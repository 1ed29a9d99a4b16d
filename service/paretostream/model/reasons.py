"""Why one record got its answer: who won, who came second, and which values decided it."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from paretostream.model import wording
from paretostream.model.expression import Read, bidders, reads
from paretostream.model.scorecard import Term, tidied
from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.records.batch import Batch, Label
from paretostream.records.cells import MISSING, MISSING_BITS, Cells, bits_of, category_bits

if TYPE_CHECKING:
    from paretostream.model.model import Model

FIELDS_SHOWN = 5
MAX_TRIALS = 32
"""Other values tried in one field."""
TRIAL_CELLS = 1 << 20
"""Bounds the memory that trying them takes."""


class Points(Struct):
    """A scorecard's line that applies to the record, and what it gives."""

    rule: str
    points: float


class Bid(Struct):
    label: Label
    symbiont: int
    """Its number in `explain`."""
    bid: float
    terms: list[Points]
    """Largest first. Empty if the bid is a formula and no scorecard."""


class Deciding(Struct):
    name: str
    value: float | str | None
    effect: float
    """The most that the winner's lead shrinks when this field alone holds another value."""


class Explanation(Struct):
    winner: Bid
    runner_up: Bid | None
    """The best of the other classes."""
    fields: list[Deciding]


class _Card(NamedTuple):
    rules: list[str]
    programs: list[Code]


def explain_rows(model: "Model", batch: Batch) -> list[Explanation]:
    if not len(batch):
        return []
    rows = Batch(model.fields, batch.columns(model.fields), batch.texts)
    bids = model.bids_of([symbiont.code for symbiont in model.symbionts], rows)
    labels = model.classify(rows)
    owners = np.array([symbiont.label for symbiont in model.symbionts])
    rivals = np.where(
        owners != labels[:, np.newaxis], bids + np.take(model.offsets, owners), -np.inf
    )
    winners = _bids(model, rows, bids, model.best_symbionts(bids, labels))
    seconds = _bids(model, rows, bids, rivals.argmax(axis=1))
    return [
        Explanation(winner, None if second.label == winner.label else second, fields)
        for winner, second, fields in zip(
            winners, seconds, _deciding(model, rows, labels), strict=True
        )
    ]


def _bids(model: "Model", rows: Batch, bids: Cells, chosen: NDArray[np.intp]) -> list[Bid]:
    """Each row's chosen symbiont."""
    found = [
        Bid(model.classes[model.symbionts[index].label], index + 1, _tidy(bids[row, index]), [])
        for row, index in enumerate(chosen.tolist())
    ]
    for index, card in _cards(model).items():
        if len(own := np.flatnonzero(chosen == index)):
            given = model.bids_of(card.programs, rows.take(own))
            for row, points in zip(own, given, strict=True):
                order = np.argsort(-abs(points), kind="stable")[: np.count_nonzero(points)]
                found[row].terms = [Points(card.rules[i], _tidy(points[i])) for i in order]
    return found


def _tidy(number: float) -> float:
    """Without the digits that single precision cannot vouch for."""
    return float(f"{number:.6g}")


@lru_cache(maxsize=2)
def _cards(model: "Model") -> dict[int, _Card]:
    """By symbiont, each line of its scorecard as words and as a program of its own."""
    return {
        bidder.symbiont: _Card(
            list(map(wording.rule, terms)),
            [_program(term, model.fields) for term in terms],
        )
        for bidder in bidders(model)
        if (terms := tidied(bidder.bid))
    }


def _program(term: Term, fields: tuple[str, ...]) -> Code:
    factors = [
        (Op.MUL, 0, read.source, fields.index(read.field), 1, _cell(read), read.high)
        for read in term.factors
    ]
    return np.array([(Op.SET, 0, Source.ONE, 0, term.points, 0, 0), *factors], INSTRUCTION)


def _cell(read: Read) -> float:
    """The value that the read compares its field with."""
    return read.low if read.source < Source.IS else _category(read.category)


def _category(text: str | None) -> float:
    return MISSING if text is None else float(np.int64(category_bits(text)).view(np.float64))


def _deciding(model: "Model", rows: Batch, labels: NDArray[np.int64]) -> Iterator[list[Deciding]]:
    effects = np.zeros((len(rows), len(model.fields)))
    step = max(1, TRIAL_CELLS // (MAX_TRIALS * (len(model.fields) + len(model.classes))))
    for start in range(0, len(rows), step):
        some = slice(start, start + step)
        lead = _leads(model, rows.take(some), labels[some])
        for field, values in _trials(model).items():
            cells = rows.cells[:, some].repeat(len(values), axis=1)
            cells[field] = np.tile(values, len(lead))
            tried = _leads(model, Batch(model.fields, cells), labels[some].repeat(len(values)))
            effects[some, field] = lead - tried.reshape(len(lead), -1).min(axis=1)
    for row, of_row in enumerate(effects):
        yield [
            Deciding(model.fields[field], _value(rows, field, row), _tidy(of_row[field]))
            for field in np.argsort(-of_row, kind="stable")[:FIELDS_SHOWN]
            if of_row[field] > 0
        ]


def _leads(model: "Model", rows: Batch, labels: NDArray[np.int64]) -> Cells:
    """How far each row's label bids above the best other class."""
    bids = model.bids(rows) + model.offsets
    own = np.arange(len(model.classes)) == labels[:, np.newaxis]
    return bids[own] - np.where(own, -np.inf, bids).max(axis=1)  # type: ignore[no-any-return]


@lru_cache(maxsize=2)
def _trials(model: "Model") -> dict[int, Cells]:
    """By field, values that the model tells apart: those on each side of what it compares with."""
    found: dict[str, list[float]] = {}
    for read in reads(bidder.bid for bidder in bidders(model)):
        values = found.setdefault(read.field, [])
        values += map(_category, model.codebook.get(read.field, ()))
        if read.source >= Source.IS:
            values += [_cell(read), MISSING]
        else:
            beyond = (
                read.low + 1 if read.source == Source.NUMBER else np.nextafter(read.low, np.inf)
            )
            values += [read.low, read.high if read.source == Source.RAMP else beyond]
    trials = {}
    for name, values in found.items():
        distinct = np.unique(bits_of(np.array(values))).view(np.float64)
        trials[model.fields.index(name)] = distinct[:: -(-len(distinct) // MAX_TRIALS)]
    return trials


def _value(rows: Batch, field: int, row: int) -> float | str | None:
    bits = int(bits_of(rows.cells)[field, row])
    return float(rows.cells[field, row]) if bits < MISSING_BITS else rows.texts.get(bits)
