"""The cell: one float64 that holds a number, a category or nothing.

A category is a quiet NaN whose payload is a hash of its text. It therefore means the same in
every batch, learner and model, and no dictionary has to be shared between them. Compare such cells
by their bits, and move them only by copying: arithmetic need not keep a payload.
"""

import struct

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Cells = NDArray[np.float64]

MISSING_BITS = 0x7FF8_0000_0000_0000
PAYLOAD_MASK = (1 << 51) - 1
MISSING: float = struct.unpack("<d", struct.pack("<q", MISSING_BITS))[0]


def category_bits(text: str) -> int:
    """The bits, as an int64, of the cell that stands for this category."""
    payload = xxh3_64_intdigest(text.encode(errors="surrogatepass")) & PAYLOAD_MASK
    return MISSING_BITS | (payload or 1)


def bits_of(cells: Cells) -> NDArray[np.int64]:
    """The same memory as integers. A category's bits are above MISSING_BITS; no other's are."""
    return cells.view(np.int64)


def clear_infinities(cells: Cells) -> None:
    """Make infinities missing, and likewise the negative NaNs that arithmetic makes."""
    cells[~np.isfinite(cells) & (bits_of(cells) < MISSING_BITS)] = MISSING
