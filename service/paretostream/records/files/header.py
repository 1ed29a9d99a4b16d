"""A file's column names: which are usable, and which the schema and the model mean."""

from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

from paretostream.records import roles
from paretostream.records.display import listed, warn
from paretostream.records.limits import MAX_FIELDS, MAX_NAME_CHARS
from paretostream.records.schema import Schema

_PANDAS_INDEX = "__index_level_0__"


def named_columns(names: Sequence[str]) -> dict[str, int]:
    """Each name's position. Columns without one hold an index or nothing, and are left out."""
    columns = {name: place for place, name in enumerate(names) if name not in ("", _PANDAS_INDEX)}
    if len(columns) > MAX_FIELDS:
        raise ValueError(f"more than {MAX_FIELDS:,} columns")
    if max(map(len, names), default=0) > MAX_NAME_CHARS:
        raise ValueError(f"a column's name is longer than {MAX_NAME_CHARS} characters")
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"the header names {listed(twice)} twice; is it missing?")
    return columns


def respelled(columns: dict[str, int], wanted: Iterable[str]) -> dict[str, int]:
    """With each wanted name in place of the column that differs from it only in letter case."""
    columns, wanted = dict(columns), dict.fromkeys(wanted)
    spare: dict[str, list[str]] = {}
    for name in columns:
        if name not in wanted:
            spare.setdefault(_folded(name), []).append(name)
    for name in wanted:
        if name not in columns and (found := spare.pop(_folded(name), None)):
            if len(found) > 1:
                raise ValueError(f"the columns {listed(found)} could each be {name!r}")
            columns[name] = columns.pop(found[0])
    return columns


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def require_columns(
    names: list[str], schema: Schema, labelled: bool, only: Sequence[str] | None
) -> None:
    """`only` are the fields of a model, or None when one is yet to be trained."""
    if labelled and schema.label not in names:
        hint = "" if only else f"; give --label one of {listed(names)}"
        raise ValueError(f"no column {schema.label!r} with the labels{hint}")
    if absent := [name for name in roles.conditions(schema) if name not in names]:
        raise ValueError(f"no column {listed(absent)}, which --where names")
    if absent := [name for name in only or () if name not in names]:
        raise ValueError(f"no column {listed(absent)}, which the model reads")
    if only is None:
        for option in ("ignore", "features", "categorical"):
            for pattern in getattr(schema, option):
                if not any(roles.matches(name, [pattern]) for name in names):
                    warn(f"--{option} {pattern!r} matches no column")
