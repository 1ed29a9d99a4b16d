"""Rows as typed columns: what every reader makes and every learner and model takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from paretostream.records.cells import MISSING, Cells

Label = str | int | float | bool


def label_text(label: Label) -> str:
    """A label as output names it. Text is left as it was given."""
    if isinstance(label, bool):
        return "true" if label else "false"
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label)


def class_key(label: Label) -> str:
    """What makes labels one class: `1`, `1.0` and `"1"` share a key, as `true` and `"TRUE"` do."""
    text = label_text(label)
    return lower if (lower := text.lower()) in ("true", "false") else text


@dataclass(frozen=True, slots=True)
class Batch:
    """Consecutive rows, stored by column."""

    fields: tuple[str, ...]
    cells: Cells
    """Shape (fields, rows). Every NaN is either MISSING or a category, and nothing is infinite."""
    texts: Mapping[int, str] = field(default_factory=dict)
    """The text of each category, by its cell's bits."""
    classes: Sequence[Label] = ()
    """The labels as they were given. Several may share a class key, and some may be unused."""
    labels: NDArray[np.int32] | None = None
    """Each row's index into `classes`, or None when the rows are unlabelled."""

    def __len__(self) -> int:
        return int(self.cells.shape[1])

    def take(self, rows: slice | NDArray[np.intp]) -> "Batch":
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, cells=self.cells[:, rows], labels=labels)

    def slices(self, rows: int) -> Iterator["Batch"]:
        return (self.take(slice(start, start + rows)) for start in range(0, len(self), rows))

    def columns(self, names: Sequence[str]) -> Cells:
        """A C-ordered copy of the named columns. A field that is absent is missing in every row."""
        position = {name: index for index, name in enumerate(self.fields)}
        cells = np.empty((len(names), len(self)))
        for column, name in zip(cells, names, strict=True):
            column[:] = self.cells[position[name]] if name in position else MISSING
        return cells


def concatenate(batches: Sequence[Batch]) -> Batch:
    """The batches' rows in order, over all of their fields. Labelled if they all are."""
    if len(batches) == 1:
        return batches[0]
    fields = tuple(sorted({name for batch in batches for name in batch.fields}))
    position = {name: index for index, name in enumerate(fields)}
    cells = np.full((len(fields), sum(map(len, batches))), MISSING)
    texts: dict[int, str] = {}
    classes: dict[tuple[Label, type], int] = {}
    labels = []
    start = 0
    for batch in batches:
        cells[[position[name] for name in batch.fields], start : start + len(batch)] = batch.cells
        start += len(batch)
        texts.update(batch.texts)
        if batch.labels is not None:
            index = [classes.setdefault((c, type(c)), len(classes)) for c in batch.classes]
            labels.append(np.array(index, np.int32)[batch.labels])
    if not batches or len(labels) < len(batches):
        return Batch(fields, cells, texts)
    return Batch(fields, cells, texts, [label for label, _ in classes], np.concatenate(labels))
