"""A learner's whole state as plain data, and its digest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from paretostream.errors import UserError
from paretostream.records.batch import Label
from paretostream.records.schema import Schema
from paretostream.sbb.settings import Settings

Arrays = dict[str, NDArray[Any]]


class Snapshot(NamedTuple):
    meta: dict[str, Any]
    arrays: Arrays
    """The learner's own arrays: store or copy them before it learns more."""

    def digest(self) -> str:
        digest = xxh3_128(msgspec.json.encode(self.meta, order="sorted"))
        for array in self.arrays.values():
            digest.update(array.reshape(-1).view(np.uint8).data)
        return digest.hexdigest()


class Meta(msgspec.Struct, forbid_unknown_fields=True):
    settings: Settings
    schema: Schema
    fields: list[str]
    classes: list[Label]
    capacity: int
    categories: list[str]
    codebook: dict[str, tuple[str, ...]]
    taps: dict[str, Any]


def arrays_of(state: Any, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Each array of nested named tuples, by dotted name. Scratch space carries nothing over."""
    for name, part in state._asdict().items():
        if isinstance(part, np.ndarray):
            yield prefix + name, part
        elif name != "scratch":
            yield from arrays_of(part, f"{prefix}{name}.")


def fill(state: Any, stored: Arrays) -> None:
    """Copy stored arrays into a blank state, if they fit it exactly."""
    for name, array in arrays_of(state):
        source = stored.get(name)
        if source is None or source.shape != array.shape or source.dtype != array.dtype:
            raise UserError(f"the stored learner is damaged: {name} does not fit")
        array[...] = source
