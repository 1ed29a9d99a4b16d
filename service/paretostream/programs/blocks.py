"""Work on a block of rows that both predicting and learning need."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import LARGEST, Code
from paretostream.programs.interpreter import BLOCK, Floats, run
from paretostream.programs.jit import as_int, helper
from paretostream.programs.lanes import LANES, load, store, where
from paretostream.records.cells import MISSING, Cells

ABSENT = -1


@helper
def gather(cells: Cells, columns: NDArray[np.int64], first: int, rows: int, block: Cells) -> None:
    """Copy rows of the chosen columns into a block. An ABSENT column is missing in every row."""
    for field, column in enumerate(columns):
        if column == ABSENT:
            for row in range(rows):
                block[field, row] = MISSING
        else:
            values = cells[column, first:]
            for row in range(rows):
                block[field, row] = values[row]


@helper
def clear_bids(bids: Floats, classes: int, rows: int) -> None:
    """Give every class the lowest bid there is. `bids` has a BLOCK for each class, and a spare."""
    for label in range(classes):
        for lane in range(0, rows, LANES):
            store(bids, label * BLOCK + lane, -LARGEST)


@helper
def place_bid(
    code: Code, label: int, block: Cells, rows: int, registers: Floats, bids: Floats
) -> None:
    """Raise a class's bids to this program's, where those are higher."""
    offer = bids[len(bids) - 1]
    run(code, block, as_int(0), rows, registers, offer)
    for lane in range(0, rows, LANES):
        new, old = load(offer, lane), load(bids, label * BLOCK + lane)
        store(bids, label * BLOCK + lane, where(new > old, new, old))
