"""A scorecard's arithmetic, rounded as the kernels round it."""

from paretostream.model.export.rounding import result, single


def term(points: float, *conditions: float) -> float:
    if not all(conditions):
        return 0.0
    share = 1.0
    for condition in conditions:
        if condition != 1:
            share = result(share * condition)
    return single(single(points) * share)


def total(*terms: float) -> float:
    bid = 0.0
    for points in filter(None, terms):
        bid = result(bid + points)
    return bid
