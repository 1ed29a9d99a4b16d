"""CSV files that the typing rule would read without complaint, but wrongly."""

import re
from itertools import chain

from paretostream.records.files.chunks import Chunk, RowError
from paretostream.records.values import NUMBER, read_value

_MIN_ROWS = 10
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_BELOW_THOUSAND = re.compile(r"-?[0-9]{1,3}(?:,[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")
_TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum):?\s*", re.IGNORECASE)


def refuse_misleading(rows: list[list[str]], names: list[str], separator: str, first: int) -> None:
    """`rows` are the first below the header, and start at row number `first`."""
    whole = {number: row for number, row in enumerate(rows, first) if len(row) == len(names)}
    if len(whole) < _MIN_ROWS:
        return
    columns = list(zip(*whole.values(), strict=True))
    if _starts_with_units(columns):
        raise RowError(min(whole), "units or a second header, not data; remove the row")
    if separator == ";" and (found := _thousands_point(columns)):
        column, row = found
        raise RowError(
            list(whole)[row],
            f"column {names[column]!r}: the point in {columns[column][row]!r} may mark decimals "
            "or thousands; save the file without thousands separators, or with decimal commas",
        )


def refuse_totals(chunk: Chunk) -> None:
    """A last row that has gaps, and starts with a word like `Total` as no other row does."""
    first, *others = chunk.columns.values()
    if len(first) < _MIN_ROWS or not _TOTAL.fullmatch(word := first[-1].as_py() or ""):
        return
    if first.to_pylist().count(word) == 1 and not all(column[-1].is_valid for column in others):
        raise RowError(chunk.rows[-1], "totals, not data; remove the row")


def _starts_with_units(columns: list[tuple[str, ...]]) -> bool:
    """Whether the columns of numbers start with several words, and none with a number."""
    tops = [read_value(top) for top, *rest in columns if all(map(NUMBER.fullmatch, rest))]
    words = [top for top in tops if isinstance(top, str)]
    return len(words) > 2 and all(top is None or top in words for top in tops)


def _thousands_point(columns: list[tuple[str, ...]]) -> tuple[int, int] | None:
    """The column and row of a number like `1.234`, if the rest suggests that it is 1234."""
    cells = list(chain.from_iterable(columns))
    pointed = [cell for cell in cells if "." in cell and NUMBER.fullmatch(cell)]
    if not all(map(_MAYBE_THOUSANDS.fullmatch, pointed)):
        return None
    has_commas = any(map(_DECIMAL_COMMA.fullmatch, cells))
    for index, column in enumerate(columns):
        rows = [row for row, cell in enumerate(column) if _MAYBE_THOUSANDS.fullmatch(cell)]
        if rows and (has_commas or any(map(_BELOW_THOUSAND.fullmatch, column))):
            return index, rows[0]
    return None
