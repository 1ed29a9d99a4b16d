"""One pass over raw batches that leaves them on disk as blocks of plain numbers."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from paretostream.errors import UserError
from paretostream.model.codebook import Codebook, encode, extended
from paretostream.pagegp.blocks import BlockStore, Labels
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.cells import Cells
from paretostream.records.growth import within_limits
from paretostream.records.limits import MAX_CLASSES
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps

EXACT_INTEGERS = 2.0**24
"""Past this size float32 cannot tell neighbouring integers apart."""
SLICE_ROWS = 8192


class Spool:
    """The blocks, and what a model needs to read new rows as the blocks were read."""

    def __init__(self, store: BlockStore, schema: Schema) -> None:
        self.store = store
        self.schema = schema
        self.codebook: Codebook = {}
        self.origins: dict[str, float] = {}
        """What is taken from each field's numbers: its first, if too large for float32, or 0."""
        self.classes: list[Label] = []
        self.class_rows = np.zeros(MAX_CLASSES, np.int64)
        self._class_indices: dict[str, int] = {}
        self._taps = Taps(schema)

    def add(self, batch: Batch) -> None:
        labels = self._labels(batch)
        batch = self._taps.push(batch)
        self.codebook = extended(self.codebook, batch)
        cells = self._from_origins(encode(self.codebook, batch))
        self.store.append(batch.fields, cells, labels)
        self.class_rows += np.bincount(labels, minlength=MAX_CLASSES)

    def _labels(self, batch: Batch) -> Labels:
        """Each row's index into `classes`, which are in the order first seen."""
        assert batch.labels is not None
        indices = np.zeros(len(batch.classes), np.int32)
        for used in dict.fromkeys(batch.labels.tolist()):
            label = batch.classes[used]
            indices[used] = self._class_indices.setdefault(class_key(label), len(self.classes))
            if indices[used] == len(self.classes):
                self.classes.append(label)
        return indices[batch.labels]

    def _from_origins(self, batch: Batch) -> Cells:
        for name, column in zip(batch.fields, batch.cells, strict=True):
            if name not in self.origins and (numbers := column[~np.isnan(column)]).size:
                self.origins[name] = float(numbers[0]) if abs(numbers[0]) > EXACT_INTEGERS else 0.0
            if origin := self.origins.get(name):
                with np.errstate(over="ignore"):
                    column -= origin
        return batch.cells


@contextmanager
def spooled(batches: Iterable[Batch], schema: Schema, block_size: int) -> Iterator[Spool]:
    """The blocks last as long as the context. Their file has no name, so it never outlives us."""
    with tempfile.TemporaryFile() as file:
        spool = Spool(BlockStore(file, block_size), schema)
        for batch in within_limits(batches, schema.taps):
            for rows in batch.slices(SLICE_ROWS):
                spool.add(rows)
        if len(spool.classes) < 2:
            found = "one class" if spool.classes else "no rows"
            raise UserError(f"training needs two classes in {schema.label!r}, and found {found}")
        if not spool.store.fields:
            raise UserError("the rows have no field to learn from")
        spool.store.flush()
        yield spool
