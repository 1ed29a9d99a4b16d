"""The steps that a profile fills in. The type of its state picks them when the engine compiles."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from paretostream.programs.jit import HELPER_OPTIONS, Function


def _part(purpose: str) -> Callable[..., Any]:
    def step(*arguments: Any) -> Any:
        raise TypeError("a part runs only inside a kernel")

    step.__doc__ = purpose
    return step


gen_points = _part("(state) Fill the point gap from the window.")
gen_hosts = _part("(state) Fill the host gap by variation.")
evaluate = _part("(state) Bring every host's outcomes up to date.")
select_points = _part("(state) Choose the points that stay.")
select_hosts = _part("(state) Choose the hosts that stay, and the best of them.")
is_due = _part("(state) Whether the rows so far have paid for another generation.")
rows_ahead = _part("(state) About how many rows the champion will see before the next one.")
champion_bids = _part("(state, rows) Bid on the stream's block. False if there is no champion.")
shift_stream = _part("(state, row, label) Take one row of the stream's block.")


def implements(part: Callable[..., Any], state_type: type) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        def choose(state: Any, *_: Any) -> Function | None:
            return function if state.instance_class is state_type else None

        overload(part, jit_options=HELPER_OPTIONS, strict=False)(choose)
        return function

    return register
