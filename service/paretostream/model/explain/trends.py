"""Which way a field pushes the answer: its partial dependence, at a few values that rows hold."""

import math

import numpy as np
from numpy.typing import NDArray

from paretostream.model.model import Model, Trend
from paretostream.model.symbolic.expression import ANY_OTHER, category_cell
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, Cells, bits_of

ROWS = 256
MAX_CATEGORIES = 6
MIN_SHARE = 0.02
"""A rarer category says little about the field."""
PERCENTILES = (5, 50, 95)

Values = dict[float | str | None, float]
"""The cell for each value, as a Trend names it."""


def trend(model: Model, codes: tuple[str, ...], rows: Batch, field: int) -> Trend | None:
    """The class whose share of answers moves most, and the two values that it moves between.

    In `rows`, the categories that `codes` lists have already been replaced.
    """
    column = rows.cells[field]
    values = _coded(column, codes) if codes else _numbers(column) | _categories(column, model)
    if len(values) < 2:
        return None
    cells = np.tile(rows.cells[:, :: -(-len(rows) // ROWS)], len(values))
    size = cells.shape[1] // len(values)
    cells[field] = np.repeat(list(values.values()), size)
    labels = model.classify(Batch(rows.fields, cells)).reshape(len(values), size)
    counts = np.array([np.bincount(found, minlength=len(model.classes)) for found in labels])
    # Of classes that move equally, the one seen last tends to be the rarer.
    label = len(model.classes) - 1 - int(np.ptp(counts, axis=0)[::-1].argmax())
    first, second = sorted((int(counts[:, label].argmin()), int(counts[:, label].argmax())))
    if first == second:
        return None
    named, percents = list(values), np.rint(100 * counts[:, label] / size).astype(int).tolist()
    return Trend(field, label, (named[first], named[second]), (percents[first], percents[second]))


def _numbers(column: Cells) -> Values:
    numbers = column[~np.isnan(column)]
    if len(numbers) < MIN_SHARE * len(column):
        return {}
    found = np.percentile(numbers, PERCENTILES, method="nearest").tolist()
    if not 0 < (span := found[-1] - found[0]) < math.inf:
        return {found[0]: found[0]}
    rounded = (round(value, 2 - math.floor(math.log10(span))) for value in found)
    return {value: value for value in rounded}


def _categories(column: Cells, model: Model) -> Values:
    """Only those that the model names: its file is to give away no other text of the data."""
    bits = bits_of(column)[np.isnan(column)]
    known = np.isin(bits, [MISSING_BITS, *model.texts])
    texts = [model.texts.get(found) for found in _common(bits[known], len(column))]
    if np.count_nonzero(~known) >= MIN_SHARE * len(column):
        texts.append(ANY_OTHER)
    return {text: category_cell(text) for text in texts}


def _coded(column: Cells, codes: tuple[str, ...]) -> Values:
    coded = column[np.isin(column, np.arange(len(codes)) + 1)].astype(np.int64)
    return {codes[code - 1]: float(code) for code in _common(coded, len(column))}


def _common(values: NDArray[np.int64], rows: int) -> list[int]:
    distinct, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    return list(distinct[order[counts[order] >= MIN_SHARE * rows]].tolist())
