"""The typing rule for one record. Tests hold it to `records`, which works on columns."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sized
from typing import Any
from unicodedata import normalize

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
MISSING = re.compile(r"|\?|[+-]?(?:nan|inf|infinity)")


def flatten(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested objects give dotted names, and an array counts as its length."""
    for key, value in record.items():
        if isinstance(value, (str, int, float)):
            yield f"{prefix}{key}", value
        elif isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", plain(value)


def plain(value: Any) -> Any:
    """Lists, and what NumPy and pandas put in records."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Sized) and not isinstance(value, (str, bytes)):
        return len(value)
    return None if str(value) in ("<NA>", "NaT") else value


def typed(value: Any, categorical: bool) -> "float | str | None":
    """A number, a category's text, or None for a missing value."""
    text = "" if value is None else str(value).strip()
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    if not NUMBER.fullmatch(text):
        return None if MISSING.fullmatch(text.lower()) else normalize("NFC", text[:256])[:256]
    number = float(text)
    if not math.isfinite(number):
        return None
    if not categorical:
        return number
    if len(text) <= 256 and text.lstrip("+-").isdigit():
        return str(int(text))
    return str(int(number) if number.is_integer() else number)[:256]


def read(
    record: Mapping[Any, Any],
    fields: Collection[str],
    categorical: Collection[str],
    codes: Mapping[str, Mapping[Any, int]],
) -> "tuple[dict[str, float], dict[str, Any]]":
    """Each field as a number (NaN if it holds none, so comparisons fail) and as a typed value."""
    flat = dict(flatten(record))
    number, value = {}, {}
    for name in fields:
        value[name] = typed(flat.get(name), name in categorical)
        if isinstance(value[name], float):
            number[name] = value[name]
        else:
            number[name] = float(codes.get(name, {}).get(value[name], math.nan))
    return number, value  # type: ignore[return-value]
