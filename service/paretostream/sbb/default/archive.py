"""SelPoints: the Pareto archive, whose rows stay points while others come and go.

A row enters by telling the hosts apart in a way that no archived row does. Hosts soon learn it, so
it stays on, as a case that they have failed before, until its place is needed.
"""

import numpy as np

from paretostream.programs.jit import as_int, inlined
from paretostream.programs.lanes import LANES
from paretostream.sbb.default.state import HOSTS, DefaultState
from paretostream.sbb.pareto import WIDTH, mark_point_front
from paretostream.sbb.parts import implements, select_points
from paretostream.sbb.window import EMPTY

ARCHIVE_SIZE = 96
"""More than the 2^HOSTS outcomes that a point can have, so the whole front always fits."""


@implements(select_points, DefaultState)
def _select_points(state: DefaultState) -> None:
    tally, points, scratch = state.tally[0], state.points, state.scratch
    if not state.plan[0]["pareto"]:
        return
    members = 0
    for point in points.archive[: tally["archive"]]:
        if points.archived[point]:
            _list(state, as_int(point), members)
            members += 1
    count = _list_candidates(state, members)
    mark_point_front(scratch.solvers, count, HOSTS, scratch.front)
    surplus = members - ARCHIVE_SIZE
    for place in range(members, count):
        surplus += scratch.front[place]
    tally["archive"] = 0
    for place in range(count):
        point, stays = points.archive[place], scratch.front[place]
        if place < members and not stays:
            stays, surplus = surplus <= 0, surplus - 1
        points.archived[point], points.archive[tally["archive"]] = stays, point
        tally["archive"] += stays


@inlined
def _list_candidates(state: DefaultState, count: int) -> int:
    """Add points on which the hosts differ, starting with those next to go, while there is room."""
    tally, points, hits = state.tally[0], state.points, state.population.hits
    groups = -(-tally["points"] // LANES)
    for step in range(groups):
        group, differing = (tally["gap"] // LANES + step) % groups, 0
        for host in range(1, HOSTS):
            differing |= hits[host, group] ^ hits[0, group]
        point = group * LANES
        while differing and count < WIDTH:
            if differing & 1 and points.labels[point] != EMPTY and not points.archived[point]:
                _list(state, point, count)
                count += 1
            point, differing = point + 1, differing >> 1
    return count


@inlined
def _list(state: DefaultState, point: int, place: int) -> None:
    solvers = 0
    for host in range(HOSTS):
        solvers |= (state.population.hits[host, point // LANES] >> point % LANES & 1) << host
    state.points.archive[place], state.scratch.solvers[0, place] = point, solvers


def count_host_front(state: DefaultState) -> int:
    """The hosts that no other dominates on the archive. Of equals, the first counts."""
    archive = np.flatnonzero(state.points.archived)
    solved = state.population.hits[:, archive // LANES] >> archive % LANES & 1
    covers = (solved[:, np.newaxis] >= solved).all(axis=2)
    beats = covers & (~covers.T | np.tri(HOSTS, k=-1, dtype=np.bool_).T)
    return int((~beats.any(axis=0)).sum())
