"""Categories as integer codes, for the papers' learners, whose programs read only numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, bits_of, category_bits

MAX_CODES = 256
"""Categories coded in a field. Later ones read as missing, so ever-new ids take no memory."""

Codebook = Mapping[str, tuple[str, ...]]
"""Each field's categories. The first has the code 1."""


def extended(codebook: Codebook, batch: Batch) -> Codebook:
    """The codebook with this batch's new categories added in order of appearance."""
    grown = dict(codebook)
    for name, bits in zip(batch.fields, bits_of(batch.cells), strict=True):
        known = grown.get(name, ())
        if len(known) < MAX_CODES and (found := bits[bits > MISSING_BITS]).size:
            texts = (batch.texts[category] for category in dict.fromkeys(found.tolist()))
            grown[name] = tuple(dict.fromkeys((*known, *texts)))[:MAX_CODES]
    return grown


def encode(codebook: Codebook, batch: Batch) -> Batch:
    """The batch with each category that has a code replaced by it."""
    cells = batch.cells.copy()
    for name, column in zip(batch.fields, cells, strict=True):
        if texts := codebook.get(name):
            keys, codes = _lookup(texts)
            place = np.searchsorted(keys, bits_of(column)).clip(max=len(keys) - 1)
            np.copyto(column, codes[place], where=keys[place] == bits_of(column))
    return replace(batch, cells=cells)


@lru_cache(maxsize=1024)
def _lookup(texts: tuple[str, ...]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    keys = np.array([category_bits(text) for text in texts], np.int64)
    order = np.argsort(keys)
    return keys[order], (order + 1).astype(np.float64)
