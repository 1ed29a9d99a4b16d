"""An expression as lines of infix formulas, with its shared and its long parts named."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paretostream.model.symbolic.expression import (
    UNARY,
    BySign,
    Expression,
    Read,
    Scaled,
    Step,
    bare,
    in_order,
    parts,
)
from paretostream.programs.instructions import OP_FORMULAS, Op

MAX_INLINE = 44
"""A longer part gets a name and a line of its own."""

CHOICE, SUM, PRODUCT, ATOM = range(4)
"""How tightly a piece of text binds."""
_BINDING = {Op.ADD: SUM, Op.SUB: SUM, Op.MUL: PRODUCT, Op.DIV: PRODUCT, Op.FLIP: CHOICE}


class Text(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class Notation(ABC):
    """Operations are written as OP_FORMULAS has them. A subclass says how the rest is."""

    @abstractmethod
    def read(self, read: Read) -> Text: ...

    @abstractmethod
    def stored(self, value: Text) -> Text:
        """The value once it is in a register."""

    @abstractmethod
    def scaled(self, weight: str, value: Text) -> Text: ...

    def lines(self, bid: Expression) -> list[str]:
        """`t1 = …`, `t2 = …` and last `bid = …`."""
        nodes = in_order([bid])
        uses = Counter(part for node in nodes for part in _mentions(node))
        texts: dict[Expression, Text] = {}
        lines: list[str] = []
        for node in nodes:
            text = texts[node] = self._text(node, texts)
            worked_out = node is not bid and parts(bare(node))
            if worked_out and (uses[node] > 1 or len(text.text) > MAX_INLINE):
                texts[node] = Text(f"t{len(lines) + 1}")
                lines.append(f"{texts[node].text} = {text.text}")
        return [*lines, f"bid = {texts[bid].text}"]

    def _text(self, node: Expression, texts: dict[Expression, Text]) -> Text:
        if isinstance(node, Read):
            return self.read(node)
        if isinstance(node, Scaled):
            return self.scaled(short(node.weight), texts[node.operand])
        if isinstance(node, BySign):
            return _choice(texts[node.operand].within(SUM), *map(short, node.values))
        if isinstance(node, Step):
            return self._step(node, texts)
        return Text(short(node))

    def _step(self, step: Step, texts: dict[Expression, Text]) -> Text:
        op, operand = step.op, texts[step.operand]
        if op == Op.SET:
            return self.stored(operand)
        if op in UNARY:
            return Text(OP_FORMULAS[op].format(operand=operand.text))
        if (op, step.target) == (Op.SUB, 0.0):
            negated = operand if isinstance(step.operand, Step) else self.stored(operand)
            return Text(f"-{negated.within(ATOM)}", SUM)
        target = texts[step.target]
        target = target if isinstance(step.target, Step) else self.stored(target)
        # Rounding makes the order of operations matter, so `a + (b + c)` keeps its brackets.
        binding = _BINDING[op]
        left = target.within(ATOM if op == Op.FLIP else binding)
        text = OP_FORMULAS[op].format(target=left, operand=operand.within(binding + 1))
        return Text(text[1:-1] if op == Op.FLIP else text, binding)


def short(number: float) -> str:
    """The fewest digits that name a float32. An infinite one is a number too large for it."""
    text = str(np.float32(number)).replace("inf", "1e39")
    return "0" if number == 0 else text.removesuffix(".0")


def exact(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def minus(value: str, low: float, digits: Callable[[float], str] = exact) -> Text:
    if not low:
        return Text(value)
    return Text(f"{value} {'-' if low > 0 else '+'} {digits(abs(low))}", SUM)


def _mentions(node: Expression) -> tuple[Expression, ...]:
    """Its parts, twice for those that its text repeats."""
    if isinstance(node, Step) and node.op == Op.FLIP:
        return (*parts(node), node.target)
    return parts(node) * (2 if isinstance(node, BySign) and len(set(node.values)) == 3 else 1)


def _choice(test: str, below: str, zero: str, above: str) -> Text:
    if below == zero:
        return Text(f"{above} if {test} > 0 else {zero}", CHOICE)
    if below == above:
        return Text(f"{above} if {test} != 0 else {zero}", CHOICE)
    if zero == above:
        return Text(f"{below} if {test} < 0 else {zero}", CHOICE)
    return Text(f"{above} if {test} > 0 else {below} if {test} < 0 else {zero}", CHOICE)
