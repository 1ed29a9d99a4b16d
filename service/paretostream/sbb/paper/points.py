"""GenPoints and SelPoints: class-uniform sampling, and the point archive."""

from paretostream.programs.jit import helper, inlined
from paretostream.programs.lanes import LANES, load, pack
from paretostream.programs.random import Generator, below, uniform
from paretostream.sbb.paper.state import HOSTS, KEPT_POINTS, POINTS, PaperState, Points
from paretostream.sbb.paper.symbionts import update_bids
from paretostream.sbb.pareto import (
    WIDTH,
    crowd_of,
    mark_best,
    mark_point_front,
    share_points,
    swap_bits,
)
from paretostream.sbb.parts import gen_points, implements, select_points
from paretostream.sbb.window import EMPTY, Window, draw_member

GAP_LANE = KEPT_POINTS // LANES * LANES
MAX_DRAWS = 32
"""Tries at a row that is not yet a point. A small window may have none."""


@implements(gen_points, PaperState)
def _gen_points(state: PaperState) -> None:
    points, symbionts = state.points, state.symbionts
    first = 0 if state.stream.clock[0]["generation"] == 0 else KEPT_POINTS
    points.arrivals[first:] = 0
    for point in range(first, POINTS):
        draw_point(state.window, points, point, state.stream.rng)
    for slot in symbionts.order[: symbionts.tally[0]["symbionts"]]:
        update_bids(symbionts, slot, points.cells, GAP_LANE, state.stream.scratch.registers)


@helper
def draw_point(window: Window, points: Points, point: int, rng: Generator) -> None:
    """Draw a class, then one of its rows. A class absent from the window is redrawn."""
    points.labels[point] = EMPTY
    for _ in range(MAX_DRAWS):
        label = below(rng, len(window.counts))
        while window.counts[label] == 0:
            label = below(rng, len(window.counts))
        slot = draw_member(window, label, rng)
        if not _is_point(points, window.slots[slot]["arrival"]):
            points.labels[point], points.arrivals[point] = label, window.slots[slot]["arrival"]
            for field in range(len(points.cells)):
                points.cells[field, point] = window.rows[slot, field]
            return


@inlined
def _is_point(points: Points, arrival: int) -> bool:
    found = 0
    for lane in range(0, WIDTH, LANES):
        found |= pack(load(points.arrivals, lane) == arrival)
    return found != 0


@implements(select_points, PaperState)
def _select_points(state: PaperState) -> None:
    scratch, pareto = state.scratch, state.plan[0]["pareto"]
    size = mark_point_front(scratch.solvers, POINTS, HOSTS, scratch.front) if pareto else 0
    if size > KEPT_POINTS:
        share_points(
            state.solved, scratch.solvers, HOSTS, scratch.front, scratch.worth, scratch.scores
        )
    else:
        for point in range(POINTS):
            scratch.scores[point] = uniform(state.stream.rng) - _rank(state, point)
    mark_best(scratch.scores, KEPT_POINTS, scratch.chosen)
    state.symbionts.tally[0]["point_front"] = min(size, KEPT_POINTS)
    vacant = 0
    for point in range(KEPT_POINTS, POINTS):
        if scratch.chosen[point]:
            while scratch.chosen[vacant]:
                vacant += 1
            _swap_in(state, point, vacant)
            vacant += 1


@inlined
def _rank(state: PaperState, point: int) -> int:
    """Who stays while the archive has room: the lowest rank first, and by lot within a rank.

    A dominated point ranks by how many others repeat it. By lot alone, a rare class would lose all
    but one of its points whenever the hosts happened to agree on them.
    """
    if state.points.labels[point] == EMPTY:
        return POINTS + 1
    if not state.plan[0]["pareto"] or state.scratch.front[point]:
        return 0
    return crowd_of(state.scratch.solvers, point, POINTS, HOSTS)


@inlined
def _swap_in(state: PaperState, point: int, vacant: int) -> None:
    """Move a point of the gap, with its cached bids and outcomes, to where one has died."""
    points, symbionts, solved = state.points, state.symbionts, state.solved
    points.labels[vacant], points.arrivals[vacant] = points.labels[point], points.arrivals[point]
    for field in range(len(points.cells)):
        points.cells[field, vacant] = points.cells[field, point]
    for slot in symbionts.order[: symbionts.tally[0]["symbionts"]]:
        symbionts.bids[slot, vacant] = symbionts.bids[slot, point]
    # Hosts are selected on the points that they were all tested on, so outcomes trade places.
    swap_bits(solved, point, vacant)
