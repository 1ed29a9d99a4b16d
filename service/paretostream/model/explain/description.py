"""A model as a person reads it: the fields that matter, and what each class bids."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from textwrap import TextWrapper, fill
from typing import TYPE_CHECKING

from msgspec import Struct

from paretostream.model.explain import wording
from paretostream.model.symbolic.bidders import Bidder, bidders
from paretostream.model.symbolic.expression import reads
from paretostream.model.symbolic.scorecard import Term, scorecard, tidied
from paretostream.programs.instructions import Source
from paretostream.records.batch import Label
from paretostream.records.display import printable, table
from paretostream.records.roles import tapped_field

if TYPE_CHECKING:
    from paretostream.model.model import Model, Trend

WIDTH = 100
_BULLET = TextWrapper(WIDTH, "  - ", "    ", break_long_words=False, break_on_hyphens=False)
SCORECARD_NOTE = (
    "A bid is the sum of the lines that apply. A missing value meets no condition on a number."
)
RAMP_NOTE = (
    "`x > 10..20` is a soft threshold: it gives none of the points at 10 or less, half at 15, and "
    "all from 20 on. `x < 10..20` gives all at 10 or less and none from 20 on. Several multiply."
)
FORMULA_NOTE = (
    "In a formula a missing value counts as 0, and so does a result that is undefined or too "
    "large, such as x / 0. Every step is rounded to single precision."
)


class FieldRank(Struct):
    name: str
    importance: float | None
    """The share of answers that change when the field's values are shuffled."""
    trend: str = ""
    """Such as `"fraud" for 3% at 10, 81% at 900`."""


class SymbiontText(Struct):
    number: int
    """Its place in the model file, from 1."""
    wins: float | None
    """The share of sampled rows that it wins."""
    lines: list[str]


class ClassText(Struct):
    label: Label
    symbionts: list[SymbiontText]


class Description(Struct):
    version: str
    learner: str
    decision: str
    fields: list[FieldRank]
    classes: list[ClassText]
    notes: list[str]


@lru_cache(maxsize=2)
def describe(model: "Model", *, idle: bool = False) -> Description:
    """`idle` keeps the symbionts that won no sampled row."""
    shown = bidders(model) if idle else _busy(model)
    fields = _ranked(model, shown)
    classes = [ClassText(label, []) for label in model.classes]
    for bidder in shown:
        wins = model.usage.wins[bidder.symbiont] / model.usage.rows if model.usage else None
        lines = _lines(model, bidder, [field.name for field in fields])
        classes[bidder.label].symbionts.append(SymbiontText(bidder.symbiont + 1, wins, lines))
    notes = [*_notation_notes(model, shown), *_usage_notes(model, shown)]
    return Description(
        model.version, model.learner, wording.decision(model), fields, classes, notes
    )


def _busy(model: "Model") -> tuple[Bidder, ...]:
    """A class that won nothing keeps all of its symbionts: the sample may have lacked its rows."""
    if model.usage is None:
        return bidders(model)
    wins = model.usage.wins
    winning = {bidder.label for bidder in bidders(model) if wins[bidder.symbiont]}
    return tuple(b for b in bidders(model) if wins[b.symbiont] or b.label not in winning)


def _ranked(model: "Model", shown: Sequence[Bidder]) -> list[FieldRank]:
    names = sorted({read.field for read in reads(bidder.bid for bidder in shown)})
    if model.usage is None:
        return [FieldRank(name, None) for name in names]
    changes = dict(zip(model.fields, model.usage.changes, strict=True))
    names.sort(key=changes.__getitem__, reverse=True)
    trends = {model.fields[trend.field]: _trend(model, trend) for trend in model.usage.trends}
    return [FieldRank(n, changes[n] / model.usage.rows, trends.get(n, "")) for n in names]


def _trend(model: "Model", trend: "Trend") -> str:
    label, percents = model.classes[trend.label], list(trend.percents)
    if wording.scored_class(model) == 1 - trend.label:
        label, percents = model.classes[1 - trend.label], [100 - percent for percent in percents]
    ends = zip(percents, map(wording.holding, trend.values), strict=True)
    shares = ", ".join(f"{percent}% {holding}" for percent, holding in ends)
    return f"{'' if isinstance(label, str) else 'class '}{wording.quoted(label)} for {shares}"


def _lines(model: "Model", bidder: Bidder, ranking: list[str]) -> list[str]:
    terms = tidied(bidder.bid)
    if terms is None or (model.learner != "default" and isinstance(bidder.bid, float)):
        return wording.Plain(model.codebook).lines(bidder.bid)
    rank = {name: place for place, name in enumerate(ranking)}
    # Lines on one field come first, field by field, as on a credit scorecard.
    terms.sort(key=lambda term: _place(term, rank))
    width = max(len(wording.points(term)) for term in terms)
    return [" " * (width - len(wording.points(term))) + wording.rule(term) for term in terms]


def _place(term: Term, rank: dict[str, int]) -> tuple[float, ...]:
    if not term.factors:
        return (0,)
    first = term.factors[0]
    if len({read.field for read in term.factors}) > 1:
        return 2, -abs(term.points)
    start = min(first.low, first.high) if first.source == Source.RAMP else first.low
    return 1, rank[first.field], first.source >= Source.IS, start, -term.points


def _notation_notes(model: "Model", shown: Sequence[Bidder]) -> Iterator[str]:
    used = reads(bidder.bid for bidder in shown)
    fields = sorted({read.field for read in used})
    formulas = any(scorecard(bidder.bid) is None for bidder in shown)
    yield FORMULA_NOTE if formulas else SCORECARD_NOTE
    if any(read.source == Source.RAMP for read in used):
        yield RAMP_NOTE
    if any(tapped_field(name, model.schema) != name for name in fields):
        yield "x[t-3] is the value of x three rows earlier."
    for name in fields:
        if texts := model.codebook.get(name):
            codes = ", ".join(f"{n} for {wording.quoted(t)}" for n, t in enumerate(texts, 1))
            yield f"code({wording.name(name)}) is {codes}. Other text counts as missing."


def _usage_notes(model: "Model", shown: Sequence[Bidder]) -> Iterator[str]:
    if model.usage is None:
        yield "This model has not been measured on rows. `explain --data FILE` ranks its fields."
        return
    yield (
        f"Shares are of {model.usage.rows:,} sampled rows, with every class equally common. A "
        "field matters to the answers that change when its values are shuffled. Beside it is how "
        "often a class is the answer when every row is given one value, or another."
    )
    if hidden := len(bidders(model)) - len(shown):
        yield (
            f"Symbionts that won none of those rows are left out ({hidden}). They may win on "
            "others; `explain --all` shows them."
        )


def as_text(description: Description) -> str:
    heading = f"Model {description.version} ({printable(description.learner)})"
    parts = [
        fill(f"{heading}. {description.decision}", WIDTH, break_on_hyphens=False),
        _fields_text(description.fields),
        *(text for class_text in description.classes for text in _class_texts(class_text)),
        "\n".join(["How to read this", *map(_BULLET.fill, description.notes)]),
    ]
    return "\n\n".join(parts)


def _fields_text(fields: list[FieldRank]) -> str:
    if not fields:
        return "It reads no field."
    if fields[0].importance is None:
        return "\n  ".join(["Fields", *(printable(field.name) for field in fields)])
    rows = [[f"  {field.name}", f"{field.importance or 0:.1%}", field.trend] for field in fields]
    return table([["Field", "Matters to", "The answer is"], *rows], left=(0, 2))


def _class_texts(class_text: ClassText) -> Iterator[str]:
    heading, symbionts = f"Class {wording.quoted(class_text.label)}", class_text.symbionts
    if not symbionts:
        yield f"{heading} never wins."
    for symbiont in symbionts:
        wins = "" if symbiont.wins is None else f", wins {symbiont.wins:.1%}"
        which = f" (symbiont {symbiont.number}{wins})" if len(symbionts) > 1 else ""
        yield "\n  ".join([f"{heading} bids{which}", *symbiont.lines])
