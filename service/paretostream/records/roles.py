"""What a schema makes of each field name."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from paretostream.records.schema import Schema
from paretostream.records.values import category_text

_TAP = re.compile(r"(.*)\[t-([1-9][0-9]{0,8})\]", re.DOTALL)


def tap_name(field: str, lag: int) -> str:
    """The name of a field's value `lag` rows earlier."""
    return f"{field}[t-{lag}]"


def tapped_field(name: str, schema: Schema) -> str:
    """The field that a tap reads; any other name is its own."""
    tap = _TAP.fullmatch(name) if schema.taps > 1 or schema.tap_labels else None
    return tap[1] if tap else name


def with_parents(name: str) -> list[str]:
    """`a.b.c`, `a.b` and `a`."""
    return [name, *(name[:end] for end, mark in enumerate(name) if mark == ".")]


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a name or glob pattern names this field, or an object that holds it."""
    return any(
        part == pattern or fnmatchcase(part, pattern)
        for pattern in patterns
        for part in with_parents(name)
    )


def is_feature(name: str, schema: Schema) -> bool:
    field = tapped_field(name, schema)
    if field == schema.label:
        return field != name and schema.tap_labels
    if field == schema.id_field:
        return False
    allowed = not schema.features or matches(field, schema.features)
    return allowed and not matches(field, schema.ignore)


def is_categorical(name: str, schema: Schema) -> bool:
    field = tapped_field(name, schema)
    return field == schema.label or matches(field, schema.categorical)


def conditions(schema: Schema) -> dict[str, set[str | None]]:
    """`--where` by field. A row is kept if each field's `category_text` is among its values."""
    wanted: dict[str, set[str | None]] = {}
    for field, value in schema.where:
        wanted.setdefault(field, set()).add(category_text(value))
    return wanted
