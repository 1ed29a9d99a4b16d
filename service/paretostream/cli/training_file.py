"""The file that `train` learns from."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from paretostream.errors import UserError
from paretostream.records.batch import Batch, class_key
from paretostream.records.display import warn
from paretostream.records.growth import PastLimit, within_limits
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
        from paretostream.records.files.reading import read_batches

        batches = read_batches(self.file, self.schema, labelled=True, only=only)
        try:
            for batch in within_limits(batches, self.schema.taps):
                self.class_keys.update(map(class_key, batch.classes))
                yield batch
        except PastLimit as error:
            raise UserError(f"{self.file}: {error}") from None
