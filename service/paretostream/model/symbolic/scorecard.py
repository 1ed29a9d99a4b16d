"""Expressions that are scorecards: sums of points, each given where some conditions hold."""

import math
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from paretostream.model.symbolic.expression import Expression, Read, Scaled, Step, bare
from paretostream.model.symbolic.formula import short
from paretostream.programs.instructions import Op, Source

MAX_POINTS = 1e6
"""Below this no sum can overflow, so a scorecard needs none of the registers' guards."""


class Term(NamedTuple):
    points: float
    factors: tuple[Read, ...]
    """Conditions and ramps. Each is from 0 to 1."""


def scorecard(bid: Expression) -> list[Term] | None:
    """The terms in the order of adding, or None if the bid is not such a sum."""
    terms = []
    for part in _chain(bid, Op.ADD):
        points, product = (part.weight, part.operand) if isinstance(part, Scaled) else (1.0, part)
        if isinstance(part, float):
            points, factors = part, []
        else:
            factors = _chain(product, Op.MUL)
        conditions = [f for f in factors if isinstance(f, Read) and f.source != Source.NUMBER]
        if len(conditions) < len(factors) or abs(points) > MAX_POINTS:
            return None
        if (needed := _needed(conditions)) is not None:
            terms.append(Term(points, needed))
    return terms or [Term(0.0, ())]


def tidied(bid: Expression) -> list[Term] | None:
    """The scorecard for people: terms with the same conditions are one, whatever that rounds."""
    if (terms := scorecard(bid)) is None:
        return None
    sums: dict[tuple[Read, ...], Decimal] = defaultdict(Decimal)
    for points, factors in terms:
        sums[tuple(sorted(factors, key=_reading_order))] += Decimal(short(points))
    merged = [Term(float(points), factors) for factors, points in sums.items() if points]
    return merged or [Term(0.0, ())]


def _reading_order(read: Read) -> tuple[bool, str, float, float, int, str]:
    return read.source < Source.IS, read.field, read.low, read.high, read.source, str(read.category)


def _chain(node: Expression, op: Op) -> list[Expression]:
    """a, b and c, of (a op b) op c."""
    operands = []
    while isinstance(node, Step) and node.op == op:
        operands.append(node.operand)
        node = node.target
    return [bare(node), *reversed(operands)]


def _needed(factors: list[Read]) -> tuple[Read, ...] | None:
    """Without the conditions that others imply. None if they cannot all hold."""
    kept: list[Read] = []
    for factor in factors:
        if any(_excludes(other, factor) or _excludes(factor, other) for other in kept):
            return None
        if not any(_implies(other, factor) for other in kept):
            kept = [other for other in kept if not _implies(factor, other)] + [factor]
    return tuple(kept)


def _implies(one: Read, other: Read) -> bool:
    """Whether `other` is exactly 1 wherever `one` is not 0."""
    if one.field != other.field:
        return False
    if other.source == Source.IS_NOT and one.source != Source.IS_NOT:
        return one.source != Source.IS or one.category != other.category
    if max(one.source, other.source) >= Source.IS:
        return one == other
    (low, high), (full_low, full_high) = _span(one, one.low), _span(other, _full_from(other))
    return full_low <= low and high <= full_high


def _excludes(one: Read, other: Read) -> bool:
    if one.field != other.field:
        return False
    if one.source == Source.IS:
        same = other.category == one.category
        return same if other.source == Source.IS_NOT else other != one
    if max(one.source, other.source) >= Source.IS:
        return False
    return _span(one, one.low)[0] >= _span(other, other.low)[1]


def _full_from(read: Read) -> float:
    return read.high if read.source == Source.RAMP else read.low


def _span(read: Read, edge: float) -> tuple[float, float]:
    """The numbers from the edge onwards, in the direction that a step or ramp rises."""
    rises = read.source == Source.ABOVE or (read.source == Source.RAMP and read.low < read.high)
    return (edge, math.inf) if rises else (-math.inf, edge)
