"""Labels: which values can be one, and how a column of them is stored."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from paretostream.records.limits import MAX_LABEL_CHARS
from paretostream.records.values import NotFlat, read_value

Labelled = bool | Literal["if present"]
"""Whether rows must have a label, have theirs left out, or keep it if they have one."""
NO_LABEL = ""
"""The label of a row that need not have one, and has none. The typing rule reads it as missing."""

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def label_from_text(text: str) -> str | int | float:
    """A CSV cell as a label. It is a number only if whole, and if written back the same."""
    if text.endswith(".0") and _INTEGER.fullmatch(text[:-2]) and repr(float(text)) == text:
        return float(text)
    return int(text) if _INTEGER.fullmatch(text) else text


def label_fault(label: object, field: str) -> str | None:
    """Why this value cannot be a label, if it cannot."""
    if label is not None and type(label) not in (str, int, float, bool):
        return f"the label {field!r} must be text, a number or a boolean"
    if read_value(label) is None:
        return f"no label in the field {field!r} (--label names the label field)"
    if len(str(label)) > MAX_LABEL_CHARS:
        return f"the label {field!r} is longer than {MAX_LABEL_CHARS} characters"
    return None


def lookalikes(keys: Iterable[str]) -> list[list[str]]:
    """Groups of classes that differ only in letter case, spaces around them or a last dot."""
    groups: dict[str, list[str]] = {}
    for key in keys:
        plain = normalize("NFKC", key).strip().removesuffix(".")
        # Single letters, as in a set of handwritten ones, may well differ in case alone.
        groups.setdefault(plain.casefold() if len(plain) > 1 else plain, []).append(key)
    return [group for group in groups.values() if len(group) > 1]


def index_labels(values: Sequence[Any]) -> tuple[list[Any], NDArray[np.int32]]:
    """The distinct values in the order first seen, and each row's index among them."""
    # Python takes True for 1, and they are two classes.
    types = set(map(type, values))
    if dict in types or list in types:
        raise NotFlat
    mixed = len(types) > 1
    keys = list(zip(values, map(type, values), strict=True)) if mixed else values
    index = {key: position for position, key in enumerate(dict.fromkeys(keys))}
    classes = [key[0] for key in index] if mixed else list(index)
    return classes, np.fromiter(map(index.__getitem__, keys), np.int32, len(keys))
