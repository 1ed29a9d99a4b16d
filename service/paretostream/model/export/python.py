"""A model as a Python module that needs only the standard library, and rounds as the model does."""

import ast
import inspect
from collections.abc import Iterable
from types import ModuleType

from paretostream.model.export import points, reading, registers, rounding
from paretostream.model.model import Model
from paretostream.model.symbolic.bidders import Bidder, bidders
from paretostream.model.symbolic.expression import Read, reads
from paretostream.model.symbolic.formula import CHOICE, Notation, Text, exact, minus, short
from paretostream.model.symbolic.scorecard import Term, scorecard
from paretostream.programs.instructions import SOURCE_FORMULAS, Source
from paretostream.records.roles import is_categorical

_HEAD = '''"""The paretostream model {version}. It needs only Python's standard library.

predict(record) takes a dict and returns its label. Each symbiont below bids for a class, and the
highest bid wins.
"""

{imports}

FIELDS = {fields}
# Fields whose numbers are categories.
CATEGORICAL = {categorical}
# Categories that the formulas read as numbers.
CODES = {codes}'''

_ANSWERS = '''# Each class, its symbionts, and what is added to its bid to choose the label.
CLASSES = {classes}
# A probability is the softmax of SLOPE * bid + intercept. Several rows go by the winning class.
SLOPE = {slope}
INTERCEPTS = {intercepts}


def bids(record):
    """Each class's best bid, in the order of CLASSES."""
    number, value = read(record, FIELDS, CATEGORICAL, CODES)
    return [
        max((single(symbiont(number, value)) for symbiont in symbionts), default=-3.4e38)
        for _, symbionts, _ in CLASSES
    ]


def winner(class_bids):
    return max(range(len(CLASSES)), key=lambda place: class_bids[place] + CLASSES[place][2])


def predict(record):
    """The record's label."""
    return CLASSES[winner(bids(record))][0]


def probabilities(record):
    """By label, calibrated to how common the classes were in training."""
    class_bids = bids(record)
    intercepts = INTERCEPTS[winner(class_bids) % len(INTERCEPTS)]
    logits = [SLOPE * bid + intercept for bid, intercept in zip(class_bids, intercepts)]
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return {{label: share / sum(odds) for (label, _, _), share in zip(CLASSES, odds)}}


# The rest is the same for every model of this kind.'''


def to_python(model: Model) -> str:
    """All of the user's text goes through `repr`, and none into names or comments."""
    bidding = bidders(model)
    helpers = {points if scorecard(bidder.bid) else registers for bidder in bidding}
    modules = [reading, rounding, *(module for module in (points, registers) if module in helpers)]
    imports, bodies = zip(*map(_split, modules), strict=True)
    fields = sorted({read.field for read in reads(bidder.bid for bidder in bidding)})
    codes = (
        f"{name!r}: { {text: code for code, text in enumerate(model.codebook[name], 1)}!r}"
        for name in fields
        if name in model.codebook
    )
    head = _HEAD.format(
        version=model.version,
        imports="\n".join(sorted(set().union(*imports), key=lambda line: (line[0] == "f", line))),
        fields=_listed(map(repr, fields)),
        categorical=_listed(repr(name) for name in fields if is_categorical(name, model.schema)),
        codes=_listed(codes, "{}"),
    )
    return "\n\n\n".join([head, *map(_function, bidding), _answers(model), *bodies]) + "\n"


def _answers(model: Model) -> str:
    names: list[list[str]] = [[] for _ in model.classes]
    for bidder in bidders(model):
        names[bidder.label].append(_name(bidder))
    return _ANSWERS.format(
        classes=_listed(
            f"({label!r}, [{', '.join(symbionts)}], {offset!r})"
            for label, symbionts, offset in zip(model.classes, names, model.offsets, strict=True)
        ),
        slope=model.calibration.slope,
        intercepts=_listed(map(repr, model.calibration.intercepts)),
    )


def _name(bidder: Bidder) -> str:
    return f"symbiont_{bidder.symbiont + 1}"


def _function(bidder: Bidder) -> str:
    if terms := scorecard(bidder.bid):
        lines = ["return total(", *(f"    {_term(term)}," for term in terms), ")"]
    else:
        lines = [*_Python().lines(bidder.bid), "return bid"]
    return "\n    ".join([f"def {_name(bidder)}(number, value):", *lines])


def _term(term: Term) -> str:
    factors = (_Python().read(factor).text for factor in term.factors)
    return f"term({', '.join([short(term.points), *factors])})"


class _Python(Notation):
    """A target is always a Register, whose operators round the operand and the result."""

    def read(self, read: Read) -> Text:
        number, low = f"number[{read.field!r}]", exact(read.low)
        if read.source == Source.NUMBER:
            return minus(number, read.low)
        if read.source == Source.RAMP:
            return Text(f"ramp({number}, {low}, {exact(read.high)})")
        if read.source in SOURCE_FORMULAS:
            return Text(SOURCE_FORMULAS[read.source].format(x=number, low=low), CHOICE)
        signs = ("is", "is not") if read.category is None else ("==", "!=")
        sign = signs[read.source == Source.IS_NOT]
        return Text(f"value[{read.field!r}] {sign} {read.category!r}", CHOICE)

    def stored(self, value: Text) -> Text:
        return Text(f"register({value.text})")

    def scaled(self, weight: str, value: Text) -> Text:
        return Text(f"scaled({weight}, {value.text})")


def _listed(items: Iterable[str], brackets: str = "[]") -> str:
    body = "".join(f"\n    {item}," for item in items)
    return f"{brackets[0]}{body}\n{brackets[1]}" if body else brackets


def _split(module: ModuleType) -> tuple[set[str], str]:
    """A module's imports from the standard library, and all that follows its imports."""
    source = inspect.getsource(module)
    found = [n for n in ast.parse(source).body if isinstance(n, ast.Import | ast.ImportFrom)]
    imports = {line for line in map(ast.unparse, found) if "paretostream" not in line}
    return imports, "\n".join(source.splitlines()[found[-1].end_lineno :]).strip()
