"""Why one record got its answer: who won, who came second, and which values decided it."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from paretostream.model.explain import wording
from paretostream.model.explain.deciding import Deciding, deciding, tidy
from paretostream.model.symbolic.bidders import bidders
from paretostream.model.symbolic.scorecard import Term, tidied
from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.records.batch import Batch, Label
from paretostream.records.cells import Cells

if TYPE_CHECKING:
    from paretostream.model.model import Model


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
            winners, seconds, deciding(model, rows, labels), strict=True
        )
    ]


def _bids(model: "Model", rows: Batch, bids: Cells, chosen: NDArray[np.intp]) -> list[Bid]:
    """Each row's chosen symbiont."""
    found = [
        Bid(model.classes[model.symbionts[index].label], index + 1, tidy(bids[row, index]), [])
        for row, index in enumerate(chosen.tolist())
    ]
    for index, card in _cards(model).items():
        if len(own := np.flatnonzero(chosen == index)):
            given = model.bids_of(card.programs, rows.take(own))
            for row, points in zip(own, given, strict=True):
                order = np.argsort(-abs(points), kind="stable")[: np.count_nonzero(points)]
                found[row].terms = [Points(card.rules[i], tidy(points[i])) for i in order]
    return found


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
        (Op.MUL, 0, read.source, fields.index(read.field), 1, read.cell, read.high)
        for read in term.factors
    ]
    return np.array([(Op.SET, 0, Source.ONE, 0, term.points, 0, 0), *factors], INSTRUCTION)
