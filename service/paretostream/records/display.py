"""Users' text, kept as text in a terminal and in a spreadsheet."""

import re
import sys
from collections.abc import Iterable, Sequence
from unicodedata import east_asian_width

from paretostream.records.batch import Label, label_text

# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")
# A formula needs a bracket, `|` or `!` to do anything, so `-1` and `- 50000` are left as they are.
_HARMLESS = re.compile(r"[+-][\w .,%<>]*(?:[eE][+-][0-9]+)?")
_NAMES_SHOWN = 8


def printable(text: str) -> str:
    """One line, with control characters written as escapes."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def spelled(label: Label) -> str:
    """A predicted label as text. Unlike a class's name, it keeps the point of `1.0`."""
    return repr(label) if isinstance(label, float) else label_text(label)


def csv_cell(label: Label) -> str:
    """A label or name as it goes between commas: quoted as needed, and never a formula."""
    text = "\n".join(map(printable, spelled(label).split("\n")))
    if text.lstrip().startswith(_FORMULA_STARTS) and not _HARMLESS.fullmatch(text):
        text = f"'{text}"
    # A spreadsheet may split on semicolons too.
    return '"' + text.replace('"', '""') + '"' if set(text) & set('",;\n') else text


def table(rows: Sequence[Sequence[str]], *, left: Sequence[int] = (0,)) -> str:
    """Aligned columns for a terminal, flush right except those in `left`. Nothing is cut."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, text: str) -> str:
        gap = " " * (widths[column] - _width(text))
        return text + gap if column in left else gap + text

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells)


def listed(names: Iterable[str]) -> str:
    shown = list(map(repr, names))
    more = f" and {len(shown) - _NAMES_SHOWN} more" if len(shown) > _NAMES_SHOWN else ""
    return ", ".join(shown[:_NAMES_SHOWN]) + more


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)
