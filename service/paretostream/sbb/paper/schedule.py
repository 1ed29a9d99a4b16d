"""ShiftStream and its pace: a warm-up, then a sliding window and a generation an increment."""

from paretostream.programs.jit import inlined
from paretostream.sbb.paper.state import PaperState
from paretostream.sbb.parts import implements, is_due, rows_ahead, shift_stream
from paretostream.sbb.window import admit, evict, is_full

SLACK = 1e-6
"""Keeps rounding from costing a stream its last generation."""


@inlined
def _next_due(state: PaperState) -> float:
    """The row count that pays for the next generation."""
    due: float = (state.stream.clock[0]["generation"] + 1 - SLACK) * state.plan[0]["increment"]
    return due


@implements(is_due, PaperState)
def _is_due(state: PaperState) -> bool:
    return bool(state.plan[0]["started"] and state.stream.clock[0]["rows"] >= _next_due(state))


@implements(rows_ahead, PaperState)
def _rows_ahead(state: PaperState) -> int:
    return max(16, int(_next_due(state) - state.stream.clock[0]["rows"]) + 1)


@implements(shift_stream, PaperState)
def _shift_stream(state: PaperState, row: int, label: int) -> None:
    window, plan, clock = state.window, state.plan[0], state.stream.clock[0]
    queue = window.queue[0]
    limit = plan["window"] if plan["started"] else max(plan["window"], plan["warmup"])
    while queue["size"] >= limit:
        evict(window, (queue["next"] - queue["size"]) % len(window.free))
    admit(window, state.stream.scratch.block, row, label, clock["rows"])
    must_grow = is_full(window) and queue["size"] < limit
    can_start = len(window.counts) > 1 and window.rows.shape[1] > 0
    clock["review"] = must_grow or (
        can_start and not plan["started"] and clock["rows"] >= plan["warmup"]
    )
