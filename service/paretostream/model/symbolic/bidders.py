"""From a model's programs to simplified expressions.

Running a program on symbols leaves out its dead code, and equal parts become one node. Every
simplification is exact in the register machine's arithmetic.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from paretostream.model.export import registers
from paretostream.model.symbolic.expression import (
    UNARY,
    BySign,
    Expression,
    Read,
    Scaled,
    Step,
    bare,
)
from paretostream.programs.instructions import OP_FORMULAS, REGISTERS, Code, Op, Source
from paretostream.records.cells import bits_of
from paretostream.records.roles import is_categorical

if TYPE_CHECKING:
    from paretostream.model.model import Model

_OPERATIONS = {
    op: eval("lambda t, x: " + formula.format(target="t", operand="x"), dict(vars(registers)))
    for op, formula in OP_FORMULAS.items()
}


class Bidder(NamedTuple):
    symbiont: int
    label: int
    """Both are indices into the model's lists."""
    bid: Expression


@lru_cache(maxsize=2)
def bidders(model: "Model") -> tuple[Bidder, ...]:
    """By class, without the symbionts that no record at all can make the winner."""
    builder = _Builder(model)
    distinct: dict[tuple[int, Expression], Bidder] = {}
    for index, (label, code) in enumerate(model.symbionts):
        bid = builder.run(code)
        distinct.setdefault((label, bid), Bidder(index, label, bid))
    ordered = sorted(distinct.values(), key=lambda bidder: bidder.label)
    fixed = {b: b.bid + model.offsets[b.label] for b in ordered if isinstance(b.bid, float)}
    floor = max(fixed, key=fixed.__getitem__, default=None)
    return tuple(bidder for bidder in ordered if bidder not in fixed or bidder is floor)


def _operate(op: Op, target: float, operand: float) -> float:
    return float(registers.register(_OPERATIONS[op](registers.register(target), operand)))


class _Builder:
    def __init__(self, model: "Model") -> None:
        self._model = model
        self._nodes: dict[tuple[object, ...], Expression] = {}

    def run(self, code: Code) -> Expression:
        values: list[Expression] = [0.0] * REGISTERS
        for instruction, bits in zip(code.tolist(), bits_of(code["low"].copy()), strict=True):
            op, target, source, index, scale, low, high = instruction
            if source >= Source.IS:
                operand = self._test(Source(source), self._model.fields[index], int(bits))
            elif source >= Source.NUMBER:
                operand = self._number(Read(Source(source), self._model.fields[index], low, high))
            else:
                operand = values[index] if source == Source.REGISTER else 1.0
            values[target] = self._apply(Op(op), values[target], self._scale(scale, operand))
        return values[0]

    def _test(self, source: Source, field: str, bits: int) -> Expression:
        category = self._model.texts.get(bits)
        if category in self._model.codebook.get(field, ()):
            # Its code has taken its place.
            return float(source == Source.IS_NOT)
        return Read(source, field, category=category)

    def _number(self, read: Read) -> Expression:
        coded = self._model.codebook.get(read.field)
        return read if coded or not is_categorical(read.field, self._model.schema) else 0.0

    def _scale(self, weight: float, operand: Expression) -> Expression:
        if weight == 1:
            return operand
        if isinstance(operand, float):
            return registers.scaled(weight, operand)
        if isinstance(operand, BySign):
            values = tuple(registers.scaled(weight, value) for value in operand.values)
            return self._by_sign(operand.operand, values)
        return self._node(Scaled, weight, operand)

    def _apply(self, op: Op, target: Expression, operand: Expression) -> Expression:
        target = 0.0 if op in UNARY else target
        for rule in (self._folded, self._trivial, self._sign):
            if (simpler := rule(op, target, operand)) is not None:
                return simpler
        return self._node(Step, op, target, operand)

    def _folded(self, op: Op, target: Expression, operand: Expression) -> Expression | None:
        """Work on constants is done here and now, also on those that a sign chooses among."""
        if isinstance(target, float) and isinstance(operand, float):
            return _operate(op, target, operand)
        tests = {side.operand for side in (target, operand) if isinstance(side, BySign)}
        if len(tests) != 1 or not (cases := _cases(target)) or not (others := _cases(operand)):
            return None
        return self._by_sign(tests.pop(), tuple(map(_operate, [op] * 3, cases, others)))

    def _trivial(self, op: Op, target: Expression, operand: Expression) -> Expression | None:
        if op == Op.SET and isinstance(operand, Step):
            return operand
        if op in (Op.MUL, Op.DIV) and 0.0 in (target, operand):
            return 0.0
        if (op, target) in ((Op.ADD, 0.0), (Op.MUL, 1.0)):
            return self._apply(Op.SET, 0.0, operand)
        if (op, operand) in ((Op.ADD, 0.0), (Op.SUB, 0.0), (Op.MUL, 1.0), (Op.DIV, 1.0)):
            return target
        if op == Op.FLIP and target in (0.0, operand):
            return target
        return 0.0 if op == Op.SUB and operand in (target, bare(target)) else None

    def _sign(self, op: Op, target: Expression, operand: Expression) -> Expression | None:
        """x / x and |x| / x, the second of which is how page-based GP tells yes from no."""
        if op != Op.DIV:
            return None
        if operand in (target, bare(target)):
            return self._by_sign(target, (1.0, 0.0, 1.0))
        if target is self._nodes.get((Step, Op.FLIP, operand, 0.0)):
            return self._by_sign(operand, (-1.0, 0.0, 1.0))
        return None

    def _by_sign(self, operand: Expression, values: tuple[float, ...]) -> Expression:
        return values[0] if len(set(values)) == 1 else self._node(BySign, operand, values)

    def _node(self, kind: type[Step | Scaled | BySign], *content: object) -> Expression:
        return self._nodes.setdefault((kind, *content), kind(*content))  # type: ignore[arg-type]


def _cases(node: Expression) -> tuple[float, ...]:
    if isinstance(node, BySign):
        return node.values
    return (node,) * 3 if isinstance(node, float) else ()
