"""Bids in the user's own words: field names, units and category text."""

import json
import re
from collections.abc import Mapping, Sequence

from paretostream.model.expression import Read
from paretostream.model.formula import CHOICE, PRODUCT, Notation, Text, exact, minus, short
from paretostream.model.scorecard import Term
from paretostream.programs.instructions import Source
from paretostream.records.batch import Label, class_key
from paretostream.records.display import printable

_PLAIN_NAME = re.compile(r"[^\W\d][\w.]*(?:\[t-[0-9]+\])?")
_TAKEN_NAME = re.compile(r"t[0-9]+|bid|if|else|and|is|not|missing|abs|code|cos|exp|log|ramp")


def name(field: str) -> str:
    """In backticks, if it could be mistaken for part of a formula."""
    if _PLAIN_NAME.fullmatch(field) and not _TAKEN_NAME.fullmatch(field):
        return field
    return "`" + printable(field.replace("\\", "\\\\").replace("`", "\\`")) + "`"


def quoted(label: Label) -> str:
    if not isinstance(label, str):
        return class_key(label)
    return printable(json.dumps(label, ensure_ascii=False))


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
        field = name(read.field)
        if read.source == Source.NUMBER:
            return minus(f"code({field})" if self._codebook.get(read.field) else field, read.low)
        if read.source == Source.RAMP:
            return Text(f"ramp({field}, {exact(read.low)}, {exact(read.high)})")
        return Text(f"1 if {condition(read)} else 0", CHOICE)

    def stored(self, value: Text) -> Text:
        return value

    def scaled(self, weight: str, value: Text) -> Text:
        return Text(f"{weight} * {value.within(PRODUCT + 1)}", PRODUCT)
