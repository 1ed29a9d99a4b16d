"""The fields and classes met so far. Each joins at the row that brings it, whatever the batch."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.blocks import ABSENT
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.limits import MAX_CLASSES, MAX_FIELDS, TOO_MANY_CLASSES, TOO_MANY_FIELDS

UNKNOWN = -1


@dataclass
class Vocabulary:
    fields: list[str] = field(default_factory=list)
    classes: list[Label] = field(default_factory=list)

    def familiar_labels(self, batch: Batch) -> NDArray[np.int64]:
        """The class index of each leading row that brings no new class or field."""
        assert batch.labels is not None
        index = {class_key(label): place for place, label in enumerate(self.classes)}
        places = [index.get(class_key(label), UNKNOWN) for label in batch.classes]
        labels = np.array(places, np.int64)[batch.labels]
        unknown = self._unknown_fields(batch)
        if not unknown and UNKNOWN not in places:
            return labels
        novel = (labels == UNKNOWN) | (bits_of(batch.cells[unknown]) != MISSING_BITS).any(axis=0)
        return labels[: novel.argmax()] if novel.any() else labels

    def admit(self, batch: Batch) -> str | None:
        """Add what the first row brings, or say why there is no room for it."""
        assert batch.labels is not None
        label, bits = batch.classes[batch.labels[0]], bits_of(batch.cells[:, 0])
        names = sorted(
            batch.fields[i] for i in self._unknown_fields(batch) if bits[i] != MISSING_BITS
        )
        is_new = class_key(label) not in map(class_key, self.classes)
        if is_new and len(self.classes) == MAX_CLASSES:
            return TOO_MANY_CLASSES
        if len(self.fields) + len(names) > MAX_FIELDS:
            return TOO_MANY_FIELDS
        self.fields += names
        self.classes += [label] * is_new
        return None

    def columns(self, batch: Batch) -> NDArray[np.int64]:
        """Where each known field is in the batch."""
        position = {name: index for index, name in enumerate(batch.fields)}
        return np.array([position.get(name, ABSENT) for name in self.fields], np.int64)

    def _unknown_fields(self, batch: Batch) -> list[int]:
        known = set(self.fields)
        return [index for index, name in enumerate(batch.fields) if name not in known]
