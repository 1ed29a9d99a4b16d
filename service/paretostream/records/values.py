"""The typing rule: what one value is, whether it came from JSON, a file or a table."""

import math
import re
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from paretostream.records.batch import class_key
from paretostream.records.cells import MISSING, category_bits
from paretostream.records.limits import MAX_CATEGORY_CHARS

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
WORDS: dict[str, int | None] = {
    "": None,
    "?": None,
    **{sign + word: None for sign in ("", "+", "-") for word in ("nan", "inf", "infinity")},
    "true": 1,
    "false": 0,
}
"""Text, in lower case, that is missing or a number although it has no digits."""

Texts = dict[int, str]
_NUMBER_TYPES = frozenset({int, float, bool})


class NotFlat(Exception):
    """A value is an object or an array, or some record may be bad. They need a closer look."""


def read_value(value: object) -> int | float | str | None:
    """A finite number, a category's text, or None for missing. Integers stay exact."""
    if value is None:
        return None
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    text = str(value).strip()
    if NUMBER.fullmatch(text):
        number = float(text)
        if not math.isfinite(number):
            return None
        exact = len(text) <= MAX_CATEGORY_CHARS and text.lstrip("+-").isdigit()
        return int(text) if exact else number
    return WORDS.get(text.lower(), normalize("NFC", text[:MAX_CATEGORY_CHARS])[:MAX_CATEGORY_CHARS])


def category_text(value: object) -> str | None:
    """The category that a value is in a `--categorical` field: `7`, `7.0` and `"07"` are one."""
    read = read_value(value)
    return None if read is None else class_key(read)[:MAX_CATEGORY_CHARS]


def pack_cells(
    values: Sequence[Any],
    texts: Texts,
    categorical: bool = False,
    typed: dict[Any, float] | None = None,
) -> bytes:
    """The values' cells as native float64s. Their categories are added to `texts`.

    Floats are copied as they are, so a source that can hold infinities must clear them. `typed`
    remembers values between calls for one column.
    """
    pack = _packer(len(values))
    typed = {} if typed is None else typed
    try:
        try:
            if typed:
                return pack(*_typed(values, typed, strict=categorical))
            if not categorical and values and type(values[0]) in _NUMBER_TYPES:
                return pack(*values)
        except (struct.error, KeyError):
            pass
        unseen = set(values).difference(typed)
    except TypeError:
        raise NotFlat from None
    for value in unseen:
        kind = type(value)
        if categorical or not (kind is float or (kind is int and value.bit_length() < 64)):
            short = kind is str and len(value) <= MAX_CATEGORY_CHARS
            typed[value], bits, text = (_remembered if short else _cell)(value, categorical)
            if bits:
                texts[bits] = text
    return pack(*_typed(values, typed, strict=categorical))


def _typed(values: Sequence[Any], typed: dict[Any, float], *, strict: bool) -> Iterable[Any]:
    """Unless `strict`, a value that has not been typed stands for itself, as suits a number."""
    if len(values) > 1 and values[0] in typed:
        try:
            return itemgetter(*values)(typed)  # type: ignore[no-any-return]
        except KeyError:
            pass
    return map(typed.__getitem__, values) if strict else map(typed.get, values, values)


@lru_cache(maxsize=64)
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"{count}d").pack


def _cell(value: object, categorical: bool) -> tuple[float, int, str]:
    """The cell and, for a category, its bits and text."""
    read = category_text(value) if categorical else read_value(value)
    if not isinstance(read, str):
        return MISSING if read is None else float(read), 0, ""
    bits = category_bits(read)
    return struct.unpack("d", struct.pack("q", bits))[0], bits, read


_remembered = lru_cache(maxsize=8192)(_cell)
