"""The increment adapts: rows pay for generations by how much they have to teach."""

from paretostream.programs.jit import inlined
from paretostream.sbb.default.points import MIN_CLASS_ROWS, trusted_rows
from paretostream.sbb.default.state import DefaultState
from paretostream.sbb.parts import implements, is_due, rows_ahead

EFFORT = 25
"""Generations spent while a class's rows grow by a factor of e."""
SURPRISE_EFFORT = 250
"""The same again, if the champion gets them all wrong."""
YOUTH = 10
MAX_AGE = 200_000
MANY_CLASSES = 32
"""Past this, each class gets a shorter program and each generation costs more, so effort falls."""
MAX_CREDIT = 256.0
BURST = 24
"""Generations that run together under a false-alarm budget, to share the cost of a threshold."""


@implements(is_due, DefaultState)
def _is_due(state: DefaultState) -> bool:
    plan = state.plan[0]
    least = BURST if plan["held_out"] and not plan["bursting"] else 1
    if plan["credit"] < least or state.stream.clock[0]["rows"] < plan["warmup"]:
        return False
    ready = 0
    for label in range(len(state.classes)):
        ready += trusted_rows(state, label) >= MIN_CLASS_ROWS
    return ready > 1 and len(state.spreads) > 0


@implements(rows_ahead, DefaultState)
def _rows_ahead(state: DefaultState) -> int:
    return 16 + int(state.stream.clock[0]["rows"] - state.plan[0]["changed_at"]) // 256


@inlined
def pay(state: DefaultState, label: int) -> None:
    """A row earns generations by how much it adds to what is known of its class."""
    plan, standing, winner = state.plan[0], state.classes[label], state.stream.clock[0]["winner"]
    standing["age"] = min(standing["age"] + 1, MAX_AGE)
    effort = EFFORT + SURPRISE_EFFORT * (winner != label)
    crowding = min(1.0, MANY_CLASSES / len(state.classes)) ** 2
    credit = crowding * effort / (standing["age"] + YOUTH)
    standing["promise"] += credit * 0.5
    state.classes[label if winner < 0 else winner]["promise"] += credit * 0.25
    if plan["increment"]:
        plan["credit"] += 1 / plan["increment"]
    else:
        plan["credit"] = min(plan["credit"] + credit, MAX_CREDIT)


def rows_paying_for(state: DefaultState, generations: int) -> int:
    """A low estimate."""
    increment, ages = state.plan["increment"].item(), state.classes["age"]
    usual = (ages.sum() + YOUTH) / (SURPRISE_EFFORT * max(len(ages), 1))
    return max(1, int(generations * (increment or usual)))
