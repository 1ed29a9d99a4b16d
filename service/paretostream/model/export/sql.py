"""A model as one SQL query, which DuckDB, SQLite and PostgreSQL all run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from paretostream.model.export.sql_fields import Field
from paretostream.model.export.sql_steps import Steps
from paretostream.model.export.sql_text import Aliases, identifier, number, select, text
from paretostream.model.model import Model
from paretostream.model.symbolic.bidders import Bidder, bidders
from paretostream.model.symbolic.expression import Read, reads
from paretostream.model.symbolic.formula import minus, short
from paretostream.model.symbolic.scorecard import Term, scorecard
from paretostream.programs.instructions import Source
from paretostream.records.batch import class_key
from paretostream.records.display import spelled

MAX_NESTED = 48
"""PostgreSQL's time to plan grows with the cube of the layers that it nests. Materializing one
ends the nesting, but lets DuckDB reorder rows, so it is done only where kept columns name them."""

_HEAD = """-- The paretostream model {version}, for DuckDB, SQLite and PostgreSQL.
-- It gives a prediction for each row of the table. To choose the table, and columns to return
-- as well: paretostream export MODEL --to sql --table NAME --keep id
-- The LIMITs drop no row. They keep planners from working a column out anew for each use.
"""


class _Query:
    """A chain of common table expressions, each of which reads the one before."""

    def __init__(self, table: str, keyed: bool) -> None:
        self.keyed = keyed
        self.source = ".".join(map(identifier, table.split("."))) + " AS r"
        self.layers: list[str] = []

    def add(self, name: str, comment: str, columns: Sequence[str], *, fenced: bool = True) -> None:
        if list(columns) != ["*"]:
            # The prefix keeps the name apart from that of the user's table.
            name, comment = f"ps_{name}", comment and f"-- {comment}\n"
            body = select(columns, self.source, fenced=fenced)
            nested_enough = len(self.layers) % MAX_NESTED == MAX_NESTED - 1
            whole = " MATERIALIZED" if nested_enough and self.keyed else ""
            self.layers.append(f"{comment}{name} AS{whole} (\n{body}\n)")
            self.source = name


def to_sql(
    model: Model, table: str = "records", keep: Sequence[str] = (), typed: bool = False
) -> str:
    """The result has the `keep` columns, then `prediction`. No user's text goes into a comment."""
    aliases, query = Aliases(), _Query(table, keyed=bool(keep))
    fields = _fields(model, aliases, typed)
    kept = {name: aliases.new(name, " as given") for name in keep}
    given = [f"r.{identifier(name)} AS {alias}" for name, alias in kept.items()]
    texts = [column for field in fields.values() for column in field.texts()]
    query.add("fields", "The columns that the model reads.", [*given, *texts] or ["1 AS one"])
    numbers = [column for field in fields.values() for column in field.numbers()]
    query.add("numbers", "Each value as a number, or NULL if it is none.", ["*", *numbers])
    codes = [column for field in fields.values() for column in field.codes()]
    query.add("codes", "The formulas read categories as these numbers.", ["*", *codes])
    names = _add_bids(query, model, fields, aliases, list(kept.values()))
    results = [f"{alias} AS {identifier(name)}" for name, alias in kept.items()]
    winner = f"{_winner(model, names)} AS prediction"
    last = select([*results, winner], query.source, fenced=False).removeprefix("  ")
    layers = ",\n".join(query.layers)
    return (
        f"{_HEAD.format(version=model.version)}WITH\n{layers}\n"
        f"-- The highest bid wins, and the first of equal ones.\n{last};\n"
    )


def _fields(model: Model, aliases: Aliases, typed: bool) -> dict[str, Field]:
    by_field: dict[str, list[Read]] = defaultdict(list)
    for read in reads(bidder.bid for bidder in bidders(model)):
        by_field[read.field].append(read)
    return {name: Field(model, by_field[name], aliases, typed) for name in sorted(by_field)}


def _add_bids(
    query: _Query, model: Model, fields: Mapping[str, Field], aliases: Aliases, kept: list[str]
) -> dict[Bidder, str]:
    """Returns the name of each bid's column."""
    names = {b: aliases.new(class_key(model.classes[b.label]), " bid") for b in bidders(model)}
    cards = {bidder: terms for bidder in names if (terms := _scorecard(model, bidder))}
    sums = [f"{_sum(terms, fields)} AS {names[bidder]}" for bidder, terms in cards.items()]
    if len(cards) == len(names):
        query.add("bids", "What each class bids.", [*kept, *sums])
        return names
    formulas = [bidder for bidder in names if bidder not in cards]
    steps = Steps([bidder.bid for bidder in formulas], fields, aliases)
    query.add("sums", "The bids that are sums of points.", ["*", *sums])
    kept = [*kept, *map(names.__getitem__, cards)]
    for depth, (raw, rounded) in enumerate(steps.layers(), 1):
        comment = "Each step of the formulas is worked out, then rounded to single precision."
        query.add(f"step_{depth}", comment if depth == 1 else "", ["*", *raw], fenced=False)
        query.add(f"rounded_{depth}", "", [*kept, *rounded])
    ends = [f"{steps.name(bidder.bid)} AS {names[bidder]}" for bidder in formulas]
    query.add("bids", "What each symbiont bids.", [*kept, *ends], fenced=False)
    return names


def _scorecard(model: Model, bidder: Bidder) -> list[Term] | None:
    """A constant among formulas keeps every digit of its float32, so that ties stay ties."""
    exact = isinstance(bidder.bid, float) and model.learner != "default"
    return None if exact else scorecard(bidder.bid)


def _sum(terms: list[Term], fields: Mapping[str, Field]) -> str:
    lines = []
    for points, factors in terms:
        weight = number(abs(float(short(points))))
        tests = [fields[f.field].condition(f) for f in factors if f.source != Source.RAMP]
        ramps = [fields[f.field].value(f) for f in factors if f.source == Source.RAMP]
        if tests:
            weight = f"CASE WHEN {' AND '.join(tests)} THEN {weight} ELSE 0 END"
        lines.append(f"{'-' if points < 0 else '+'} " + "\n          * ".join([weight, *ramps]))
    return "\n      ".join(lines).removeprefix("+ ")


def _winner(model: Model, names: Mapping[Bidder, str]) -> str:
    offers = [(b.label, minus(n, -model.offsets[b.label], number).text) for b, n in names.items()]
    whole = all(type(label) is int and abs(label) < 2**63 for label in model.classes)
    labels = [str(label) if whole else text(spelled(label)) for label in model.classes]
    cases = []
    for place, (label, offer) in enumerate(offers):
        # Earlier offers have lost to a later one by now.
        if beats := [f"{offer} >= {other}" for rival, other in offers[place:] if rival != label]:
            cases.append("WHEN " + "\n        AND ".join(beats) + f" THEN {labels[label]}")
    last = labels[offers[-1][0]]
    return "\n      ".join(["CASE", *cases, f"ELSE {last}\n    END"]) if cases else last
