"""Bids in the user's own words: field names, units and category text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from paretostream.model.symbolic.bidders import bidders
from paretostream.model.symbolic.expression import ANY_OTHER, Read
from paretostream.model.symbolic.formula import CHOICE, PRODUCT, Notation, Text, exact, minus, short
from paretostream.model.symbolic.scorecard import Term
from paretostream.programs.instructions import Source
from paretostream.records.batch import Label, label_text
from paretostream.records.display import printable

if TYPE_CHECKING:
    from paretostream.model.model import Model

_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*(?:\[t-[0-9]+\])?")
_TAKEN_NAME = re.compile(r"t[0-9]+|bid|if|else|and|is|not|missing|abs|code|cos|exp|log")


def name(field: str) -> str:
    """In backticks, if it could be mistaken for part of a formula."""
    if _PLAIN_NAME.fullmatch(field) and not _TAKEN_NAME.fullmatch(field):
        return field
    return "`" + printable(field.replace("\\", "\\\\").replace("`", "\\`")) + "`"


def quoted(label: Label) -> str:
    if not isinstance(label, str):
        return label_text(label)
    return printable(json.dumps(label, ensure_ascii=False))


def holding(value: float | str | None) -> str:
    if value is None or value == ANY_OTHER:
        return "if missing" if value is None else "if any other"
    return f"if {quoted(value)}" if isinstance(value, str) else f"at {exact(value)}"


def decision(model: "Model") -> str:
    """How bids become a label."""
    chosen = model.decision
    rule = _threshold(model) or _auction(model)
    if chosen.max_fpr is not None and chosen.positive is not None:
        alert = quoted(model.classes[chosen.positive])
        return f"{rule} That is set for false alarms of {alert} within {chosen.max_fpr * 100:g}%."
    return f"{rule} That is set for the best accuracy." if chosen.objective == "accuracy" else rule


def scored_class(model: "Model") -> int | None:
    """Of two classes, the one that bids against a rival who always bids 0."""
    if len(model.classes) > 2:
        return None
    bids = ([b.bid for b in bidders(model) if b.label != label] for label in range(2))
    return next((label for label, rivals in enumerate(bids) if rivals == [0.0]), None)


def _threshold(model: "Model") -> str | None:
    if (scored := scored_class(model)) is None:
        return None
    label, other = quoted(model.classes[scored]), quoted(model.classes[1 - scored])
    limit = model.offsets[1 - scored] - model.offsets[scored] + 0.0
    test = f"{'above' if scored else 'at least'} {limit:.9g}"
    return f"The answer is {label} if its bid is {test}, and otherwise {other}."


def _auction(model: "Model") -> str:
    moved = ", ".join(
        f"{exact(offset)} to that of {quoted(label)}"
        for label, offset in zip(model.classes, model.offsets, strict=True)
        if offset
    )
    return f"Every class bids, and the highest bid wins{moved and ', after adding '}{moved}."


def rule(term: Term) -> str:
    """Such as `+2.30 if amount > 120 and country is "SE"`."""
    conditions = " and ".join(map(condition, term.factors))
    return f"{points(term)} if {conditions}" if conditions else f"{points(term)} always"


def points(term: Term) -> str:
    """Signed, and with two decimals unless it needs more."""
    text = f"{term.points:+.2f}"
    return text if float(text) == float(short(term.points)) else f"{float(short(term.points)):+}"


def condition(read: Read) -> str:
    if read.source == Source.RAMP:
        sign, ends = ">" if read.low < read.high else "<", sorted((read.low, read.high))
        return f"{name(read.field)} {sign} {'..'.join(map(exact, ends))}"
    if read.source in (Source.ABOVE, Source.BELOW):
        sign = ">" if read.source == Source.ABOVE else "<="
        return f"{name(read.field)} {sign} {exact(read.low)}"
    verb = "is" if read.source == Source.IS else "is not"
    what = "missing" if read.category is None else quoted(read.category)
    return f"{name(read.field)} {verb} {what}"


class Plain(Notation):
    """Formulas for people, who need not see where values are rounded."""

    def __init__(self, codebook: Mapping[str, Sequence[str]]) -> None:
        self._codebook = codebook

    def read(self, read: Read) -> Text:
        if read.source == Source.NUMBER:
            field = name(read.field)
            return minus(f"code({field})" if self._codebook.get(read.field) else field, read.low)
        if read.source == Source.RAMP:
            return Text(condition(read), CHOICE)
        return Text(f"1 if {condition(read)} else 0", CHOICE)

    def stored(self, value: Text) -> Text:
        return value

    def scaled(self, weight: str, value: Text) -> Text:
        return Text(f"{weight} * {value.within(PRODUCT + 1)}", PRODUCT)
