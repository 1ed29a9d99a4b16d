"""Pieces of SQL that DuckDB, SQLite and PostgreSQL all read alike."""

from collections.abc import Iterable
from itertools import count

from paretostream.errors import UserError
from paretostream.model.symbolic.formula import exact
from paretostream.records.display import printable

MAX_DECIMAL_CHARS = 15
"""DuckDB reads a plain literal as a decimal, and rounds longer ones badly to a double."""
MAX_STEM_BYTES = 44
"""PostgreSQL cuts names at 63 bytes."""
FENCE = "LIMIT 1000000000000000000 OFFSET 0"
"""Keeps a planner from pasting a column's formula into every place that uses the column."""


def text(value: str, quote: str = "'") -> str:
    if "\0" in value:
        raise UserError(f"SQL cannot hold the NUL character in {value!r}")
    return quote + value.replace(quote, quote * 2) + quote


def identifier(name: str) -> str:
    return text(name, '"')


def number(value: float) -> str:
    digits = exact(value)
    return digits if "e" in digits or len(digits) <= MAX_DECIMAL_CHARS else f"{digits}e0"


def double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def select(columns: Iterable[str], source: str, *, fenced: bool = True) -> str:
    """Lines are indented by their writers: indenting finished SQL would change users' newlines."""
    fence = f" {FENCE}" if fenced else ""
    return "  SELECT\n    " + ",\n    ".join(columns) + f"\n  FROM {source}{fence}"


class Aliases:
    """Readable column names that differ in every engine, whatever their case or length."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, stem: str, suffix: str = "") -> str:
        stem = printable(stem).encode()[:MAX_STEM_BYTES].decode(errors="ignore") + suffix or "_"
        names = (f"{stem} {n}" if n > 1 else stem for n in count(1))
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return identifier(name)
