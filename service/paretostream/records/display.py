"""Users' text, kept as text in a terminal and in a spreadsheet."""

import re

from paretostream.records.batch import Label, class_key

# A formula needs a name or a bracket to do anything, so `-1`, `- 50000` and `+1.5e3` are left be.
_HARMLESS = re.compile(r"[+-][\w .,%<>]*(?:[eE][+-][0-9]+)?")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """One line, with control characters written as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\xa0" else ascii(c)[1:-1] for c in text)


def csv_cell(label: Label) -> str:
    """A label or name as it goes between commas: quoted as needed, and never a formula."""
    text = printable(repr(label) if isinstance(label, float) else class_key(label))
    if text.lstrip().startswith(_FORMULA_STARTS) and not _HARMLESS.fullmatch(text):
        text = f"'{text}"
    # A spreadsheet may split on semicolons too.
    return '"' + text.replace('"', '""') + '"' if set(text) & set('",;') else text
