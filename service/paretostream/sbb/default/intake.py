"""ShiftStream: all that happens to one row after the champion has answered it."""

from paretostream.sbb.default.pace import pay
from paretostream.sbb.default.reservoir import store_row
from paretostream.sbb.default.state import DefaultState
from paretostream.sbb.default.tracker import count_switch, track_offsets, track_temperature
from paretostream.sbb.default.watch import watch_errors
from paretostream.sbb.parts import implements, shift_stream
from paretostream.sbb.window import EMPTY, is_full


@implements(shift_stream, DefaultState)
def _shift_stream(state: DefaultState, row: int, label: int) -> None:
    clock, plan, standing = state.stream.clock[0], state.plan[0], state.classes[label]
    standing["frequency"] += 1
    rows = 0.0
    for rival in state.classes:
        rows += rival["frequency"]
    count_switch(state, label, standing["frequency"] / rows)
    if standing["active"] and clock["winner"] != EMPTY:
        track_temperature(state, row, label)
        track_offsets(state, row, label, standing["frequency"] / rows)
        is_credible = 2 * standing["distrusted"] <= state.window.counts[label]
        if is_credible and watch_errors(standing, clock["winner"] != label, clock["rows"]):
            plan["alarm"], clock["review"] = label, True
    store_row(state, row, label)
    pay(state, label)
    must_grow = is_full(state.window) and len(state.window.free) < plan["row_limit"]
    clock["review"] |= must_grow or clock["rows"] >= plan["next_review"]
