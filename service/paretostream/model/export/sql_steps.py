"""Formulas in SQL, a layer of columns for each depth, rounded as the registers round.

Evolved formulas such as cos(exp(x)) give other answers in any other precision.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from paretostream.model.export.sql_fields import Field
from paretostream.model.export.sql_text import Aliases, double, number
from paretostream.model.symbolic.expression import (
    BySign,
    Expression,
    Read,
    Scaled,
    Step,
    in_order,
    parts,
)
from paretostream.programs.instructions import COS_LIMIT, OP_FORMULAS, SMALLEST, Op, Source

INFINITY = 1e100
"""Stands in for it: every operation gives the same with either, and this raises no error."""
OVERFLOW = number(2.0**128 - 2.0**103)
"""From here on, rounding to float32 gives infinity."""
UNDERFLOW = number(SMALLEST * (1 - 2.0**-25))
SPLITTER = 2**29 + 1
"""Veltkamp's splitting rounds a double to 53 − 29 bits. SQLite has no float32 to cast to."""

SQL_FORMULAS = OP_FORMULAS | {
    Op.DIV: "{target} / NULLIF({operand}, 0)",
    Op.COS: f"CASE WHEN abs({{operand}}) <= {number(COS_LIMIT)} THEN cos({{operand}}) END",
    Op.LOG: f"ln(NULLIF(NULLIF(abs({{operand}}), 0), {number(INFINITY)}))",
    Op.EXP: "CASE WHEN abs({operand}) < 128 THEN exp({operand}) END",
    Op.FLIP: "CASE WHEN {target} < {operand} THEN -{target} ELSE {target} END",
}
"""Where SQL would raise an error these give NULL, which becomes 0."""


class Steps:
    def __init__(
        self, bids: Sequence[Expression], fields: Mapping[str, Field], aliases: Aliases
    ) -> None:
        self._fields, self._aliases = fields, aliases
        self._names: dict[Expression, str] = {}
        self._layers: dict[int, list[Expression]] = defaultdict(list)
        self._last_use: dict[Expression, int] = {}
        depths: dict[Expression, int] = {}
        for node in in_order(bids):
            if not isinstance(node, float):
                depth = depths[node] = 1 + max((depths.get(p, 0) for p in parts(node)), default=0)
                self._layers[depth].append(node)
                self._last_use |= {p: max(depth, self._last_use.get(p, 0)) for p in parts(node)}
        self._last_use |= dict.fromkeys(bids, len(self._layers) + 1)
        for depth in sorted(self._layers):
            for node in self._layers[depth]:
                self._names[node] = aliases.new(f"t{len(self._names) + 1}")

    def name(self, node: Expression) -> str:
        return double(_constant(node)) if isinstance(node, float) else self._names[node]

    def layers(self) -> Iterator[tuple[list[str], list[str]]]:
        """For each depth, its formulas, and then what goes on: those rounded, and earlier ones."""
        live: list[Expression] = []
        for depth, nodes in sorted(self._layers.items()):
            live = [node for node in live if self._last_use[node] > depth]
            raw = {node: self._aliases.new(self.name(node).strip('"'), " raw") for node in nodes}
            carried = [", ".join(map(self.name, live))] if live else []
            yield (
                [f"{self._formula(node)} AS {raw[node]}" for node in nodes],
                [*carried, *(f"{_rounded(n, raw[n])} AS {self.name(n)}" for n in nodes)],
            )
            live += nodes

    def _formula(self, node: Expression) -> str:
        if isinstance(node, Read):
            field = self._fields[node.field]
            if node.source in (Source.NUMBER, Source.RAMP):
                return field.value(node)
            return double(f"CASE WHEN {field.condition(node)} THEN 1 ELSE 0 END")
        if isinstance(node, Scaled):
            return f"{self.name(node.weight)} * {self.name(node.operand)}"
        if isinstance(node, BySign):
            x, (below, zero, above) = self.name(node.operand), map(self.name, node.values)
            return f"CASE WHEN {x} > 0 THEN {above} WHEN {x} < 0 THEN {below} ELSE {zero} END"
        assert isinstance(node, Step)
        target, operand = self.name(node.target), self.name(node.operand)
        return SQL_FORMULAS[node.op].format(target=target, operand=operand)


def _constant(value: float) -> str:
    return number(max(-INFINITY, min(value, INFINITY)))


def _rounded(node: Expression, x: str) -> str:
    """An operand may be infinite or tiny. A result that would be either is 0."""
    if isinstance(node, BySign):
        return x
    single = f"{x} * {SPLITTER} - ({x} * {SPLITTER} - {x})"
    if isinstance(node, Step):
        fits = f"abs({x}) >= {UNDERFLOW} AND abs({x}) < {OVERFLOW}"
        return f"CASE WHEN {fits}\n      THEN {single} ELSE 0 END"
    infinite = f"WHEN abs({x}) >= {OVERFLOW} THEN sign({x}) * {number(INFINITY)}"
    return f"CASE {infinite}\n      WHEN abs({x}) > 7e-46 THEN {single} ELSE 0 END"
