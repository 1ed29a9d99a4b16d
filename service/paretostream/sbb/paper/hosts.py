"""Evaluate, SelTeams and Best: outcomes, the host archive and the champion."""

import numpy as np

from paretostream.programs.blocks import clear_bids, place_bid
from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.programs.lanes import LANES, Vector, load, pack, popcount, repeat, where
from paretostream.sbb.paper.points import GAP_LANE
from paretostream.sbb.paper.state import (
    HOSTS,
    KEPT_HOSTS,
    KEPT_POINTS,
    POINTS,
    PaperState,
    Symbionts,
)
from paretostream.sbb.paper.symbionts import release
from paretostream.sbb.pareto import (
    WIDTH,
    BitSets,
    mark_best,
    mark_host_front,
    share_hosts,
    size_of,
    transpose,
)
from paretostream.sbb.parts import champion_bids, evaluate, implements, select_hosts
from paretostream.sbb.window import EMPTY

ARCHIVE_BONUS = float(POINTS)
"""More than any shared fitness and cost, so that the archive outranks every dominated host."""
INSTRUCTION_COST = 2.0**-7
MEMBER_COST = 4 * INSTRUCTION_COST
"""Taken from shared fitness. Without them hosts swell, and learn their 120 points by heart."""
LANE_MASK = (1 << LANES) - 1


@implements(evaluate, PaperState)
def _evaluate(state: PaperState) -> None:
    """Equation 4. Surviving hosts have already been tested on the surviving points."""
    tested = 0 if state.stream.clock[0]["generation"] == 0 else KEPT_HOSTS
    for host in range(HOSTS):
        for lane in range(GAP_LANE if host < tested else 0, WIDTH, LANES):
            labels = _winning_labels(state.symbionts, state.hosts[host], lane)
            hits = pack(labels == load(state.points.labels, lane))
            others = state.solved[lane >> 6, host] & ~(LANE_MASK << (lane & 63))
            state.solved[lane >> 6, host] = others | hits << (lane & 63)
    transpose(state.solved, HOSTS, state.scratch.solvers)


@inlined
def _winning_labels(symbionts: Symbionts, host: Record, lane: int) -> Vector:
    """The label of the highest bid. Of equal bids the lowest label wins, as in a model."""
    best, winner = repeat(np.float32(-np.inf)), repeat(np.int32(0))
    for place in range(host["size"]):
        slot = np.uint16(host["members"][place])
        bid, label = load(symbionts.bids, slot * WIDTH + lane), symbionts.info[slot]["label"]
        winner = where(bid == best, where(winner < label, winner, label), winner)
        winner = where(bid > best, label, winner)
        best = where(bid > best, bid, best)
    return winner


@implements(select_hosts, PaperState)
def _select_hosts(state: PaperState) -> None:
    scratch, hosts, solved = state.scratch, state.hosts, state.solved
    size = mark_host_front(solved, HOSTS, scratch.front)
    # An overfull archive competes within itself. Otherwise the dominated compete with everyone.
    for host in range(HOSTS):
        scratch.chosen[host] = scratch.front[host] or size <= KEPT_HOSTS
    share_hosts(scratch.solvers, POINTS, scratch.chosen, scratch.scores)
    for host in range(HOSTS):
        scratch.scores[host] += ARCHIVE_BONUS * scratch.front[host] - _cost(state, host)
    mark_best(scratch.scores, KEPT_HOSTS, scratch.chosen)
    kept = 0
    for host in range(HOSTS):
        if scratch.chosen[host]:
            if kept < host:
                hosts[kept], scratch.front[kept] = hosts[host], scratch.front[host]
                solved[0, kept], solved[1, kept] = solved[0, host], solved[1, host]
            kept += 1
        else:
            for slot in hosts[host]["members"][: hosts[host]["size"]]:
                release(state.symbionts, slot)
    state.symbionts.tally[0]["host_front"] = min(size, KEPT_HOSTS)
    state.symbionts.tally[0]["champion"] = _best(state)


@inlined
def _cost(state: PaperState, host: int) -> float:
    members, instructions = state.hosts[host]["members"][: state.hosts[host]["size"]], 0
    for slot in members:
        instructions += state.symbionts.info[np.uint16(slot)]["size"]
    return MEMBER_COST * len(members) + INSTRUCTION_COST * instructions


@inlined
def _best(state: PaperState) -> int:
    """The archived host with the highest average DR on the points (equation 5)."""
    class_points = state.scratch.class_points
    class_points[:] = 0
    for point in range(KEPT_POINTS):
        if state.points.labels[point] != EMPTY:
            class_points[point >> 6, state.points.labels[point]] |= 1 << (point & 63)
    champion, best = 0, -1.0
    for host in range(KEPT_HOSTS):
        if state.scratch.front[host]:
            rates = _detection_rates(state.solved, host, class_points)
            if rates > best:
                champion, best = host, rates
    return champion


@helper
def _detection_rates(solved: BitSets, host: int, class_points: BitSets) -> float:
    rates = 0.0
    for label in range(class_points.shape[1]):
        hits = popcount(solved[0, host] & class_points[0, label])
        hits += popcount(solved[1, host] & class_points[1, label])
        rates += hits / max(1, size_of(class_points, label))
    return rates


@implements(champion_bids, PaperState)
def _champion_bids(state: PaperState, rows: int) -> bool:
    if state.stream.clock[0]["generation"] == 0:
        return False
    symbionts, scratch = state.symbionts, state.stream.scratch
    host = state.hosts[symbionts.tally[0]["champion"]]
    clear_bids(scratch.bids, len(state.stream.classes), rows)
    for slot in host["members"][: host["size"]]:
        info = symbionts.info[slot]
        code, label = symbionts.code[slot][: info["size"]], as_int(info["label"])
        place_bid(code, label, scratch.block, rows, scratch.registers, scratch.bids)
    return True
