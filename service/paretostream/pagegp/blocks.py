"""Level 0 of the hierarchy: the training rows, on disk, in equal blocks."""

from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.interpreter import padded
from paretostream.records.cells import Cells

Labels = NDArray[np.int32]


class _Extent(NamedTuple):
    offset: int
    fields: int
    rows: int


class BlockStore:
    """Append rows, flush, then read blocks. Memory holds one block, however many there are."""

    def __init__(self, file: BinaryIO, block_size: int) -> None:
        self.block_size = block_size
        self.rows = 0
        self._file = file
        self._columns: dict[str, int] = {}
        self._extents: list[_Extent] = []
        self._pending: list[tuple[list[int], Cells, Labels]] = []

    def __len__(self) -> int:
        return len(self._extents)

    @property
    def fields(self) -> tuple[str, ...]:
        """Sorted, so that the order of a record's keys never matters."""
        return tuple(sorted(self._columns))

    def append(self, fields: Sequence[str], cells: Cells, labels: Labels) -> None:
        columns = [self._columns.setdefault(name, len(self._columns)) for name in fields]
        while len(labels):
            room = self.block_size - self.rows % self.block_size
            self._pending.append((columns, cells[:, :room], labels[:room]))
            self.rows += min(room, len(labels))
            cells, labels = cells[:, room:], labels[room:]
            if self.rows % self.block_size == 0:
                self._write_block()

    def flush(self) -> None:
        """End the rows. The last block holds those that remain."""
        if self._pending:
            self._write_block()
        position = {name: index for index, name in enumerate(self.fields)}
        self._positions = np.array([position[name] for name in self._columns], np.intp)
        shape = (len(self._columns), padded(min(self.rows, self.block_size)))
        self._cells = np.zeros(shape)
        self._stored = np.zeros(self._cells.size, np.float32)

    def read(self, block: int) -> tuple[Cells, Labels]:
        """A block's cells, padded and in the order of `fields`, valid until the next read."""
        offset, fields, rows = self._extents[block]
        stored, labels = self._stored[: fields * rows], np.empty(rows, np.int32)
        self._file.seek(offset)
        self._file.readinto(stored)  # type: ignore[attr-defined]
        self._file.readinto(labels)  # type: ignore[attr-defined]
        self._cells[self._positions[:fields], :rows] = stored.reshape(fields, rows)
        self._cells[self._positions[fields:]] = 0
        return self._cells, labels

    def _write_block(self) -> None:
        labels = np.concatenate([labels for _, _, labels in self._pending])
        # The machine reads its inputs as float32 and a missing one as 0, so nothing is lost.
        stored = np.zeros((len(self._columns), len(labels)), np.float32)
        start = 0
        for columns, cells, _ in self._pending:
            with np.errstate(over="ignore", invalid="ignore"):
                stored[columns, start : start + cells.shape[1]] = cells
            start += cells.shape[1]
        self._extents.append(_Extent(self._file.tell(), *stored.shape))
        self._file.write(stored.data)
        self._file.write(labels.data)
        self._pending.clear()
