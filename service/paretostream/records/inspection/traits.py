"""Fields that identify a row or tell its time, and so say nothing of the next one."""

import re
from collections.abc import Mapping

import numpy as np

from paretostream.records.cells import MISSING_BITS, Cells, bits_of

_MIN_ROWS = 20
_MOSTLY = 0.95
_DATE = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}\b|\d\d?[ -][A-Za-z]{3}[ -]\d{4}\b"
)
_EPOCH_SECONDS = (9.4e8, 4.1e9)
"""From 2000 to 2100."""
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|uid|uuid|guid|key)$|[a-z]I[dD]$")


def is_timestamp(column: Cells, texts: Mapping[int, str]) -> bool:
    """Dates as text, or times since 1970 in any unit from seconds to nanoseconds."""
    bits = bits_of(column)
    numbers, categories = column[bits < MISSING_BITS], bits[bits > MISSING_BITS]
    if len(categories) > len(numbers):
        dates = [bool(_DATE.match(texts.get(cell, ""))) for cell in categories[:100].tolist()]
        return bool(np.mean(dates) > _MOSTLY)
    if not len(numbers):
        return False
    low, high = numbers.min(), numbers.max()
    first, last = _EPOCH_SECONDS
    return low < high and any(first <= low / 1e3**n and high / 1e3**n <= last for n in range(4))


def is_counter(column: Cells) -> bool:
    """Numbers that rise from row to row."""
    steps = np.diff(column[bits_of(column) < MISSING_BITS])
    return bool(
        len(steps) >= _MIN_ROWS and np.mean(steps >= 0) > _MOSTLY and np.mean(steps > 0) > 0.5
    )


def is_id(name: str, column: Cells) -> bool:
    """A counter, text that hardly repeats, or such numbers under a name like `order_id`."""
    bits = bits_of(column)
    bits = bits[bits != MISSING_BITS]
    if len(bits) < _MIN_ROWS or len(np.unique(bits)) < _MOSTLY * len(bits):
        return False
    return bool(np.mean(bits > MISSING_BITS) > 0.5 or _ID_NAME.search(name) or is_counter(column))
