"""The typing rule in SQL: a table's columns as the numbers and categories that a model reads."""

from collections.abc import Iterator, Sequence
from unicodedata import normalize

from paretostream.model.export.sql_text import Aliases, double, identifier, number, text
from paretostream.model.model import Model
from paretostream.model.symbolic.expression import Read
from paretostream.model.symbolic.formula import ATOM, SUM, Text, minus
from paretostream.programs.instructions import SOURCE_FORMULAS, Source
from paretostream.records.limits import MAX_CATEGORY_CHARS
from paretostream.records.roles import is_categorical
from paretostream.records.values import WORDS, read_value

MAX_EXACT_INTEGER = 2**53
BOOLEAN_WORDS = frozenset({"yes", "no", "t", "f"})
"""DuckDB makes a BOOLEAN of a CSV column of these."""

_MISSING = ", ".join(text(word) for word, value in WORDS.items() if value is None)
# The engines share neither regular expressions nor a cast that may fail.
_AS_NUMBER = """CASE
      WHEN rtrim(ltrim(ltrim({t}, '+-'), '.0123456789'), '0123456789')
          IN ('', 'e', 'e+', 'e-', 'E', 'E+', 'E-')
        AND substr(ltrim({t}, '+-.'), 1, 1) IN ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9')
        AND substr({t}, 2, 1) NOT IN ('+', '-') AND {t} NOT LIKE '%.%.%'
        AND {t} = rtrim({t}, 'eE+-') THEN CAST({t} AS DOUBLE PRECISION)
      WHEN lower({t}) = 'true' THEN 1.0 WHEN lower({t}) = 'false' THEN 0.0 END"""


class Field:
    """One field through three layers of the query: as text, as a number, and as a code."""

    def __init__(self, model: Model, reads: Sequence[Read], aliases: Aliases, typed: bool) -> None:
        name = reads[0].field
        numeric = any(read.source < Source.IS for read in reads)
        self._column = f"r.{identifier(name)}"
        self._categorical = is_categorical(name, model.schema)
        self._codes = model.codebook.get(name, ()) if numeric else ()
        named = [read.category for read in reads if read.source >= Source.IS]
        self._categories = [c for c in dict.fromkeys([*self._codes, *named]) if c is not None]
        self._has_text = bool(named or self._codes) or not typed
        self._has_number = (numeric and not self._categorical) or any(
            self._number_of(category) is not None for category in self._categories
        )
        self._cast = typed and not self._categories
        self._text = aliases.new(name, " as text" if numeric else "")
        self._number = aliases.new(name, "" if numeric and not self._codes else " as number")
        self._coded = aliases.new(name) if self._codes else self._number
        self._missing = aliases.new(name, " is missing") if None in named else ""

    def texts(self) -> Iterator[str]:
        if self._cast and self._has_number:
            # NaN is above all numbers in DuckDB and PostgreSQL.
            finite = f"abs({double(self._column)}) <= 1e308"
            yield f"CASE WHEN {finite} THEN {double(self._column)} END AS {self._number}"
        if self._has_text:
            yield f"{self._as_text()} AS {self._text}"

    def numbers(self) -> Iterator[str]:
        if self._has_number and not self._cast:
            yield f"{_AS_NUMBER.format(t=self._text)} AS {self._number}"
        if self._missing:
            yield f"coalesce(lower({self._text}), '') IN ({_MISSING}) AS {self._missing}"

    def codes(self) -> Iterator[str]:
        if self._codes:
            cases = (f"WHEN {self._is(c)} THEN {n}" for n, c in enumerate(self._codes, 1))
            other = "" if self._categorical else f" ELSE {self._number}"
            body = "\n      ".join(["CASE", *cases]) + f"{other} END"
            yield f"{double(body)} AS {self._coded}"

    def condition(self, read: Read) -> str:
        """A step or a test of the category. NULL counts as false."""
        if read.source < Source.IS:
            return SOURCE_FORMULAS[read.source].format(x=self._coded, low=number(read.low))
        if read.source == Source.IS:
            return self._is(read.category)
        return f"({self._is(read.category)}) IS NOT TRUE"

    def value(self, read: Read) -> str:
        """The number, which may be NULL, or the height of a ramp."""
        x = self._coded
        if read.source == Source.NUMBER:
            return minus(x, read.low, number).text
        low, high = number(read.low), number(read.high)
        if read.low < read.high:
            full, partly, way = f"{x} >= {high}", f"{x} > {low}", minus(x, read.low, number)
        else:
            full, partly, way = f"{x} <= {high}", f"{x} < {low}", Text(f"{low} - {x}", SUM)
        # Twelve digits hide the noise of the subtraction, and are more than a float32 has.
        width = number(float(f"{abs(read.high - read.low):.12g}"))
        height = f"{way.within(ATOM)} / {width}"
        # With a plain 1, SQLite would go on to divide integers.
        return f"CASE WHEN {full} THEN 1.0 WHEN {partly} THEN {height} ELSE 0 END"

    def _as_text(self) -> str:
        trimmed = f"trim(CAST({self._column} AS TEXT))"
        if any(len(category) == MAX_CATEGORY_CHARS for category in self._categories):
            return f"substr({trimmed}, 1, {MAX_CATEGORY_CHARS})"
        if self._categories and BOOLEAN_WORDS.issuperset(map(str.lower, self._categories)):
            # Beside a BOOLEAN column, such a literal is read as a boolean too.
            cases = (f"WHEN {self._column} = {text(c)} THEN {text(c)}" for c in self._categories)
            return f"CASE {' '.join(cases)} ELSE {trimmed} END"
        return trimmed

    def _is(self, category: str | None) -> str:
        if category is None:
            return self._missing
        if (value := self._number_of(category)) is not None:
            return f"{self._number} = {number(value)}"
        if (decomposed := normalize("NFD", category)) != category:
            return f"{self._text} IN ({text(category)}, {text(decomposed)})"
        return f"{self._text} = {text(category)}"

    def _number_of(self, category: str) -> float | None:
        """In a `--categorical` field, 7, 7.0 and 07 are one category."""
        value = read_value(category) if self._categorical else None
        if isinstance(value, int | float) and abs(value) < MAX_EXACT_INTEGER:
            return float(value)
        return None
