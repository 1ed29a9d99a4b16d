"""Fields that would mislead a program: clocks, and those that have left the stream."""

import math

import numpy as np
from numpy.typing import NDArray

from paretostream.records.cells import MISSING_BITS, Cells, bits_of
from paretostream.sbb.default.prices import UNUSABLE, WIDTH, Spreads
from paretostream.sbb.pareto import Flags
from paretostream.sbb.window import Window

PAIRS = 256
"""Rows of each class that are looked at."""
FEW_CATEGORIES = 16
MIN_PAIRS = 16
CLOCK_AGREEMENT = 0.97
RECENT_SHARE = 0.1
MIN_RECENT_ROWS = 200


def survey_fields(window: Window, slots: NDArray[np.intp], blur: float) -> Spreads:
    """Judge each field on the given slots, which are in order of arrival."""
    labels = window.slots["label"][slots]
    by_class = [slots[labels == label] for label in np.unique(labels)]
    sample = window.rows[np.concatenate([_spaced(members) for members in by_class])]
    spreads = np.column_stack([_spreads(sample), np.full(sample.shape[1], blur), _variety(sample)])
    spreads[_clocks(window, by_class) | _vanished(window, slots), WIDTH] = UNUSABLE
    return spreads


def _spreads(rows: Cells) -> Spreads:
    """The range of the middle nine tenths of each field's numbers, or of all if that is nil."""
    ordered, fields = np.sort(rows, axis=0), np.arange(rows.shape[1])
    last = np.maximum((~np.isnan(rows)).sum(axis=0) - 1, 0)
    trim = last // 20 * (ordered[last // 20, fields] < ordered[last - last // 20, fields])
    low, high = ordered[trim, fields], ordered[last - trim, fields]
    with np.errstate(over="ignore"):
        return np.asarray(np.nan_to_num(np.column_stack([low, high - low])))


def _variety(rows: Cells) -> NDArray[np.float64]:
    """Among many categories, some always look telling by chance."""
    bits = np.sort(np.maximum(bits_of(rows), MISSING_BITS), axis=0)
    distinct = (bits[1:] != bits[:-1]).sum(axis=0) + 1
    return np.array([round(math.log(max(count / FEW_CATEGORIES, 1)), 2) for count in distinct])


def _spaced(slots: NDArray[np.intp]) -> NDArray[np.intp]:
    return slots[:: len(slots) // PAIRS + 1]


def _clocks(window: Window, by_class: list[NDArray[np.intp]]) -> Flags:
    """Fields that keep rising or falling. What a program learns of them never holds again.

    Rows are compared within a class, or a file sorted by class would make every good field look so.
    """
    rises, falls, pairs = np.zeros(window.rows.shape[1]), np.zeros(window.rows.shape[1]), 0
    for slots in by_class:
        rows = window.rows[_spaced(slots)]
        lag = max(1, len(rows) // 3)
        rises += (rows[lag:] > rows[:-lag]).sum(axis=0)
        falls += (rows[lag:] < rows[:-lag]).sum(axis=0)
        pairs += len(rows) - lag
    moves = rises + falls
    steady: Flags = np.maximum(rises, falls) >= CLOCK_AGREEMENT * moves
    return steady & (moves >= max(MIN_PAIRS, 0.6 * pairs))


def _vanished(window: Window, slots: NDArray[np.intp]) -> Flags:
    """Fields that most older rows have and no recent row has, while several classes still come."""
    recent = slots[-max(MIN_RECENT_ROWS, int(len(slots) * RECENT_SHARE)) :]
    older = slots[: len(slots) - len(recent)]
    if not len(older) or len(np.unique(window.slots["label"][recent])) < 2:
        return np.zeros(window.rows.shape[1], np.bool_)
    had = (bits_of(window.rows[_spaced(older)]) != MISSING_BITS).mean(axis=0) > 0.05
    gone: Flags = had & (bits_of(window.rows[recent]) == MISSING_BITS).all(axis=0)
    return gone
