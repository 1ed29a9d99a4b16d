"""Splitting rows into regions within which nothing tells the labels apart."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from paretostream.records.cells import Cells, bits_of
from paretostream.sbb.default.prices import START, WIDTH, Spreads

BINS = 128
"""Of a field's numbers, and as many again of its categories."""
MAX_REGIONS = 256
TAIL_SIZES = 4, 8, 16, 32
SPLIT_NATS = 6
SIZE_NATS = 0.5
"""What a split must gain, and more in a large region, where a false one does more harm."""

Counts = NDArray[np.int64]


def find_regions(rows: Cells, labels: NDArray[np.int32], classes: int) -> NDArray[np.intp]:
    """Each row's region: its leaf in a tree that splits only on significant evidence."""
    bins = np.column_stack([_binned(column) for column in rows.T.copy()])
    keys = (bins + np.arange(bins.shape[1]) * 2 * BINS) * classes + labels[:, np.newaxis]
    shape = bins.shape[1], 2 * BINS, classes
    sizes = np.arange(len(rows) + 1)
    nats = np.asarray(sizes * np.log(np.maximum(sizes, 1)), np.float64)

    def count(members: NDArray[np.intp]) -> Counts:
        return np.bincount(keys[members].ravel(), minlength=int(np.prod(shape))).reshape(shape)

    regions, found = np.zeros(len(rows), np.intp), 1
    waiting = [(sizes[:-1], count(sizes[:-1]))]
    while waiting and found < MAX_REGIONS:
        members, counts = waiting.pop()
        gain, field, edge = _best_split(counts, nats)
        if gain > SPLIT_NATS + SIZE_NATS * math.log(len(members)):
            held = bins[members, field]
            inside = held <= edge if edge < BINS else held == edge
            small, large = sorted((members[inside], members[~inside]), key=len)
            regions[small], found, taken = found, found + 1, count(small)
            # The small side first, which keeps few tables waiting.
            waiting += [(large, counts - taken), (small, taken)]
    return regions


def find_tails(rows: Cells, spreads: Spreads) -> Iterator[NDArray[np.intp]]:
    """Small groups of each field's most extreme rows, which a tree's first splits would scatter."""
    for column, start, width in zip(rows.T, spreads[:, START], spreads[:, WIDTH], strict=True):
        for excess in column - (start + width), start - column:
            outside = np.flatnonzero(excess > 0)
            ordered = outside[np.argsort(-excess[outside], kind="stable")]
            yield from (ordered[:size] for size in TAIL_SIZES if size // 2 < len(ordered))


def _binned(column: Cells) -> NDArray[np.intp]:
    """Bins narrow towards both ends, where a class of a few rows may stand apart."""
    is_number = ~np.isnan(column)
    bins, ordered = np.empty(len(column), np.intp), np.sort(column[is_number])
    if len(ordered):
        steps = np.arange(BINS // 2 - 1)
        ranks = steps**4 * len(ordered) // (2 * (len(steps) - 1) ** 4)
        ranks = np.minimum(np.maximum(ranks, steps // 2), len(ordered) - 1)
        edges = np.unique(np.concatenate([ordered[ranks], ordered[-1 - ranks]]))
        bins[is_number] = np.searchsorted(edges, column[is_number])
    _, inverse, sizes = np.unique(bits_of(column)[~is_number], False, True, True)
    commonness = np.argsort(np.argsort(-sizes, kind="stable"))
    bins[~is_number] = BINS + np.minimum(commonness, BINS - 1)[inverse]
    return bins


def _best_split(counts: Counts, nats: NDArray[np.float64]) -> tuple[float, int, int]:
    """The gain in log likelihood, field and bin of the best `x ≤ edge` or `x is category`."""

    def entropy(part: Counts) -> NDArray[np.float64]:
        return np.asarray(nats[part.sum(axis=-1)] - nats[part].sum(axis=-1))

    whole = counts[0].sum(axis=0)
    fields, edges = np.nonzero(counts.any(axis=2))
    inside = np.concatenate([counts[:, :BINS].cumsum(axis=1), counts[:, BINS:]], axis=1)
    inside = inside[fields, edges]
    # Rounded, since the last digit of a logarithm may differ between CPUs.
    gains = (entropy(whole) - entropy(inside) - entropy(whole - inside)).round(4)
    best = gains.argmax()
    return gains[best], fields[best], edges[best]
