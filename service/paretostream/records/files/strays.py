"""Text among a file's numbers. The typing rule makes it a category, which is seldom meant."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.schema import Schema

_MOSTLY = 0.5
_SAMPLE_ROWS = 200
_DRESSED_NUMBER = re.compile(
    r"[^\w\s#<>]{0,2} ?\d[\d,]*(?:\.\d+)?(?:\s?[^\w\s+]|\s[^\W\d]{1,3})?|\d+\.\d+[^\W\d]{1,3}"
)
"""`$5`, `(5)`, `5%`, `1,200`, `5 kg` and `5.5kg`, but not `5th`, `65+` or `<5`."""


class StrayText:
    """Judges a field by the first batch in which it has text, and so speaks of it once at most."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._judged: set[str] = set()

    def find(self, batch: Batch, rows: NDArray[np.intp]) -> Iterator[str]:
        if not batch.texts or not len(batch):
            return
        for name, bits in zip(batch.fields, bits_of(batch.cells), strict=True):
            if name not in self._judged and bits.max() > MISSING_BITS:
                self._judged.add(name)
                if not roles.is_categorical(name, self._schema) and _is_numeric(bits, batch.texts):
                    first = np.argmax(bits > MISSING_BITS)
                    yield (
                        f"row {rows[first]}: {name!r} seems to hold numbers, but "
                        f"{batch.texts[bits[first]]!r} is not a plain one and counts as a category"
                    )


def _is_numeric(bits: NDArray[np.int64], texts: Mapping[int, str]) -> bool:
    sample = bits[bits != MISSING_BITS][:_SAMPLE_ROWS].tolist()
    numbers = sum(
        cell < MISSING_BITS or bool(_DRESSED_NUMBER.fullmatch(texts[cell])) for cell in sample
    )
    return numbers > _MOSTLY * len(sample)
