"""Algorithm 1 of Atwater, Heywood and Zincir-Heywood (2012), for a stream with no end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.blocks import gather
from paretostream.programs.interpreter import BLOCK
from paretostream.programs.jit import helper, kernel
from paretostream.records.cells import Cells
from paretostream.sbb.parts import (
    champion_bids,
    evaluate,
    gen_hosts,
    gen_points,
    is_due,
    rows_ahead,
    select_hosts,
    select_points,
    shift_stream,
)
from paretostream.sbb.stream import count_row, score_row


@helper
def generation(state: Any) -> None:
    """Lines 7 to 17. Line 14, ShiftStream, happens in `advance` as rows arrive."""
    gen_points(state)
    gen_hosts(state)
    evaluate(state)
    select_points(state)
    select_hosts(state)
    state.stream.clock[0]["generation"] += 1


@kernel
def advance(
    state: Any, cells: Cells, columns: NDArray[np.int64], labels: NDArray[np.int64], row: int
) -> int:
    """Test, then train on, the rows from `row` to the last label, with a generation an increment.

    Stops early when the profile asks for a review. Returns the first row not taken.
    """
    stream = state.stream
    clock = stream.clock[0]
    while not clock["review"]:
        if is_due(state):
            generation(state)
            continue
        if row == len(labels):
            break
        rows = min(len(labels) - row, rows_ahead(state), BLOCK)
        gather(cells, columns, row, rows, stream.scratch.block)
        answered = champion_bids(state, rows)
        for offset in range(rows):
            count_row(stream, labels[row])
            if answered:
                score_row(stream, offset, labels[row])
            shift_stream(state, offset, labels[row])
            row += 1
            if clock["review"] or is_due(state):
                break
    return row
