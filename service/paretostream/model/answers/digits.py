"""A score or probability as Python's `.9g` shows it, but always with a point, as JSON or CSV."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.jit import as_int, inlined
from paretostream.programs.lanes import LANES, load, store

Text = NDArray[np.uint8]

MAX_SHARE_BYTES = len("0.000123456789")
_LEAST = 1e-99
"""Anything smaller is written as 0, so that an exponent has two digits."""
_MAX_PLAIN_PLACES = 4
_LEAD = 10**8
"""The place of the first of nine digits."""
_POWERS = np.array([float(10**power) for power in range(110)])
_QUARTETS = np.frombuffer(b"".join(b"%04d" % n for n in range(10_000)) + bytes(LANES), np.uint8)
_ZEROS = np.frombuffer(b"0.".ljust(LANES, b"0"), np.uint8)
_ZERO, _POINT, _E, _MINUS = b"0.e-"


@inlined
def write_share(share: float, text: Text, at: int) -> int:
    """Returns where the number ends. Up to 2 × LANES bytes after that are spoiled."""
    store(text, at, load(_ZEROS, 0))
    if not _LEAST <= share <= 1:
        return at + len("0.0")
    digits, places = _significant(share)
    # Flags are 0 or 1, not branches, which the CPU could not predict.
    small = as_int(places > _MAX_PLAIN_PLACES)
    plain = as_int(places > 0) - small
    at += (places + 1) * plain
    lead = as_int(np.uint32(digits) // np.uint32(_LEAD))
    text[np.uint64(at)] = _ZERO + lead
    at = _write_eight(digits - lead * _LEAD, text, at + 2 - plain)
    while text[np.uint64(at - 1)] == _ZERO and text[np.uint64(at - 2)] != _POINT:
        at -= 1
    text[np.uint64(at)], text[np.uint64(at + 1)] = _E, _MINUS
    store(text, at + 2, load(_QUARTETS, 4 * places + 2))
    return at + small * len("e-00")


@inlined
def _significant(share: float) -> tuple[int, int]:
    """Nine digits, and how many places after the point the first of them stands."""
    halvings = 1023 - (np.float64(share).view(np.int64) >> 52)
    places = as_int(halvings * 0.30102999566398120)  # log10(2)
    # Rounding may carry into a tenth digit, so the test is on the rounded value.
    places += share * _POWERS[np.uint64(places + 8)] < _LEAD - 0.05
    return as_int(share * _POWERS[np.uint64(places + 8)] + 0.5), places


@inlined
def _write_eight(digits: int, text: Text, at: int) -> int:
    high = np.uint32(digits) // np.uint32(10_000)
    store(text, at, load(_QUARTETS, 4 * high))
    store(text, at + 4, load(_QUARTETS, 4 * (digits - 10_000 * as_int(high))))
    return at + 8
