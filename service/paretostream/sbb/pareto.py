"""Pareto fronts and fitness sharing on 0/1 outcomes (equations 1 to 3 of the 2012 paper).

Outcomes are bit sets of two int64 words, stored as an array of shape (2, WIDTH): item i's bits
0 to 63 are in [0, i]. A host's set is the points that it solves; a point's is its solvers.
"""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.interpreter import Floats
from paretostream.programs.jit import helper, inlined
from paretostream.programs.lanes import (
    LANES,
    Vector,
    load,
    pack,
    popcount,
    repeat,
    store,
    unpack,
    where,
)

WIDTH = 128
WORD = 64

BitSets = NDArray[np.int64]
Flags = NDArray[np.bool_]


@inlined
def lane_bits(sets: BitSets, item: int, lane: int) -> Vector:
    """Sixteen bits of one set, as a mask."""
    return unpack(sets[lane >> 6, item] >> (lane & 63))


@inlined
def has(sets: BitSets, item: int, bit: int) -> bool:
    return bool((sets[bit >> 6, item] >> (bit & 63)) & 1)


@inlined
def size_of(sets: BitSets, item: int) -> int:
    size: int = popcount(sets[0, item]) + popcount(sets[1, item])
    return size


@inlined
def _first_bits(count: int) -> int:
    """Which of sixteen lanes come before `count`."""
    return (1 << max(0, min(count, LANES))) - 1


@helper
def transpose(sets: BitSets, count: int, out: BitSets) -> None:
    """From what each of `count` hosts solves, find who solves each point."""
    for word in range(2):
        for lane in range(0, WIDTH, LANES):
            column = repeat(0)
            for item in range(word * WORD, min(count, (word + 1) * WORD)):
                column = where(lane_bits(sets, item, lane), column | (1 << (item & 63)), column)
            store(out, word * WIDTH + lane, column)


@inlined
def swap_bits(sets: BitSets, one: int, other: int) -> None:
    """Exchange two bits in every set."""
    for lane in range(0, WIDTH, LANES):
        here, there = (one >> 6) * WIDTH + lane, (other >> 6) * WIDTH + lane
        differs = ((load(sets, here) >> (one & 63)) ^ (load(sets, there) >> (other & 63))) & 1
        store(sets, here, load(sets, here) ^ (differs << (one & 63)))
        store(sets, there, load(sets, there) ^ (differs << (other & 63)))


@inlined
def _equals(sets: BitSets, item: int, lane: int) -> int:
    """Which of sixteen items have the same set as this one."""
    low, high = load(sets, lane), load(sets, WIDTH + lane)
    equals: int = pack((low == sets[0, item]) & (high == sets[1, item]))
    return equals


@inlined
def first_equal(sets: BitSets, item: int) -> int:
    """The first item with the same set as this one, which may be itself."""
    first = item
    for lane in range(item // LANES * LANES, -1, -LANES):
        equals = _equals(sets, item, lane)
        first = lane + popcount(~equals & (equals - 1)) if equals else first
    return first


@helper
def mark_point_front(solvers: BitSets, points: int, hosts: int, front: Flags) -> int:
    """Mark the points that no other dominates in distinctions, and count them.

    A point's distinctions are its solvers × its non-solvers, so one such set holds another only
    if they are equal or the other is empty. Of equal points the first is in the front.
    """
    size = 0
    for point in range(points):
        front[point] = 0 < size_of(solvers, point) < hosts and first_equal(solvers, point) == point
        size += front[point]
    return size


@inlined
def crowd_of(solvers: BitSets, point: int, points: int, hosts: int) -> int:
    """How many points make all of this one's distinctions, itself included."""
    crowd = 0
    for lane in range(0, points, LANES):
        crowd += popcount(_equals(solvers, point, lane) & _first_bits(points - lane))
    return crowd if 0 < size_of(solvers, point) < hosts else points


@helper
def mark_host_front(solved: BitSets, hosts: int, front: Flags) -> int:
    """Equation 1. A host with the same outcomes as an earlier one counts as dominated."""
    size = 0
    for host in range(hosts):
        beaten = 0
        for lane in range(0, hosts, LANES):
            low, high = load(solved, lane), load(solved, WIDTH + lane)
            covers = pack((((low ^ -1) & solved[0, host]) | ((high ^ -1) & solved[1, host])) == 0)
            equals = _equals(solved, host, lane)
            beaten |= covers & (~equals | _first_bits(host - lane)) & _first_bits(hosts - lane)
            if beaten:
                break
        front[host] = beaten == 0
        size += front[host]
    return size


@inlined
def _as_set(flags: Flags, count: int) -> tuple[int, int]:
    low = high = 0
    for item in range(min(count, WORD)):
        low |= int(flags[item]) << item
    for item in range(WORD, count):
        high |= int(flags[item]) << (item - WORD)
    return low, high


@helper
def share_points(
    solved: BitSets, solvers: BitSets, hosts: int, front: Flags, worth: Floats, scores: Floats
) -> None:
    """Equation 3 for the points of the front. `worth` is scratch space, WIDTH + 1 by WIDTH."""
    low, high = _as_set(front, len(front))
    for winner in range(hosts):
        won_low, won_high = solved[0, winner] & low, solved[1, winner] & high
        for loser in range(hosts):
            alike = popcount(won_low & ~solved[0, loser]) + popcount(won_high & ~solved[1, loser])
            worth[winner, loser] = np.float32(1) / np.float32(1 + alike)
    sums = worth[WIDTH]
    for point in range(len(front)):
        sums[:] = 0
        for winner in range(hosts if front[point] else 0):
            weight = np.float32(has(solvers, point, winner))
            for lane in range(0, WIDTH, LANES):
                store(sums, lane, load(sums, lane) + load(worth, winner * WIDTH + lane) * weight)
        score = np.float32(0)
        for loser in range(hosts):
            score += sums[loser] * np.float32(not has(solvers, point, loser))
        scores[point] = score


@helper
def share_hosts(solvers: BitSets, points: int, rivals: Flags, scores: Floats) -> None:
    """Each host's sum, over the points it solves, of 1 / (1 + the point's solvers among rivals)."""
    low, high = _as_set(rivals, len(rivals))
    scores[:] = 0
    for point in range(points):
        crowd = popcount(solvers[0, point] & low) + popcount(solvers[1, point] & high)
        share = np.float32(1) / np.float32(1 + crowd)
        for lane in range(0, WIDTH, LANES):
            score = load(scores, lane)
            store(scores, lane, where(lane_bits(solvers, point, lane), score + share, score))


@helper
def mark_best(scores: Floats, count: int, chosen: Flags) -> None:
    """Mark the `count` items with the highest scores. The earlier item wins a tie."""
    items = len(chosen)
    for item in range(items):
        rank = 0
        for lane in range(0, items, LANES):
            others = load(scores, lane)
            ahead = pack(others > scores[item])
            ahead |= pack(others == scores[item]) & _first_bits(item - lane)
            rank += popcount(ahead & _first_bits(items - lane))
        chosen[item] = rank < count
