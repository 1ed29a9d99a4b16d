"""Programs as expressions: the one form that explanations and exports are written from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paretostream.programs.instructions import OP_FORMULAS, Op, Source
from paretostream.records.cells import MISSING, category_bits

ANY_OTHER = ""
"""Stands for the categories that a model does not name. It is none itself, as it is missing."""
UNARY = frozenset(op for op, formula in OP_FORMULAS.items() if "{target}" not in formula)


class Read(NamedTuple):
    """A field's number, or a condition on the field. See SOURCE_FORMULAS."""

    source: Source
    field: str
    low: float = 0.0
    high: float = 0.0
    category: str | None = None
    """What IS and IS_NOT look for. None stands for a missing value."""

    @property
    def cell(self) -> float:
        """What the field is compared with, as an instruction's `low` holds it."""
        return self.low if self.source < Source.IS else category_cell(self.category)


@dataclass(frozen=True, eq=False)
class Step:
    """The result of an instruction. The target of a unary operation is 0."""

    op: Op
    target: "Expression"
    operand: "Expression"


@dataclass(frozen=True, eq=False)
class Scaled:
    weight: float
    operand: "Expression"


@dataclass(frozen=True, eq=False)
class BySign:
    """One of three constants: for an operand below, at and above 0."""

    operand: "Expression"
    values: tuple[float, ...]


Expression = float | Read | Step | Scaled | BySign


def category_cell(text: str | None) -> float:
    return MISSING if text is None else float(np.int64(category_bits(text)).view(np.float64))


def parts(node: Expression) -> tuple[Expression, ...]:
    if isinstance(node, Step):
        return (node.operand,) if node.op in UNARY else (node.target, node.operand)
    return (node.operand,) if isinstance(node, Scaled | BySign) else ()


def in_order(roots: Iterable[Expression]) -> list[Expression]:
    """Each node once, after its parts. Programs can be longer than Python's stack is deep."""
    done: dict[Expression, None] = {}
    stack = list(roots)[::-1]
    while stack:
        if waiting := [part for part in parts(stack[-1]) if part not in done]:
            stack += reversed(waiting)
        else:
            done[stack.pop()] = None
    return list(done)


def reads(roots: Iterable[Expression]) -> list[Read]:
    return [node for node in in_order(roots) if isinstance(node, Read)]


def bare(node: Expression) -> Expression:
    """What a register was set to, if that is all that the node does."""
    return node.operand if isinstance(node, Step) and node.op == Op.SET else node
