"""The file that `train` learns from."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paretostream.errors import UserError
from paretostream.records.batch import Batch, class_key
from paretostream.records.display import warn
from paretostream.records.limits import MAX_CLASSES, MAX_FIELDS
from paretostream.records.schema import Schema
from paretostream.records.shuffle import shuffled


@dataclass
class TrainingFile:
    """Its labelled batches, and the CPU time that reading them has taken."""

    file: Path
    schema: Schema
    shuffle_seed: int | None
    seconds: float = 0.0
    class_keys: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[Batch]:
        batches = self._read()
        if self.shuffle_seed is not None:
            if self.schema.taps > 1 or self.schema.tap_labels:
                warn("with --shuffle, taps read unrelated rows")
            batches = shuffled(batches, self.shuffle_seed)
        started = time.process_time()
        for batch in batches:
            self.seconds += time.process_time() - started
            yield batch
            started = time.process_time()
        self.seconds += time.process_time() - started

    def count_rows(self) -> int:
        return sum(map(len, self._read(only=())))

    def _read(self, only: tuple[str, ...] | None = None) -> Iterator[Batch]:
        """Limits are checked here, since a learner would first grow to them row by row."""
        from paretostream.records.files import read_batches

        fields: set[str] = set()
        for batch in read_batches(self.file, self.schema, labelled=True, only=only):
            self.class_keys.update(map(class_key, batch.classes))
            fields.update(batch.fields)
            if len(self.class_keys) > MAX_CLASSES:
                raise UserError(
                    f"{self.file}: more than {MAX_CLASSES} distinct labels in "
                    f"{self.schema.label!r}: --label probably names an id, a measurement or free "
                    "text rather than the class"
                )
            if len(fields) * self.schema.taps > MAX_FIELDS:
                raise UserError(
                    f"{self.file}: more than {MAX_FIELDS:,} fields, taps included: "
                    "leave some out with --ignore or --features"
                )
            yield batch
