"""A replay: one file's rows in a seeded order, with seeded noise, readable from any row."""

import os
import tempfile
from array import array
from collections.abc import Iterable
from itertools import accumulate

from xxhash import xxh3_128

from paretostream.records.shuffle import permutation
from paretostream_producer.noise import NoisyLabels

# Half of what Kafka takes by default.
_MESSAGE_BYTES = 512 << 10


class Replay:
    """The rows wait in a temporary file, so that only their offsets take memory."""

    def __init__(
        self,
        lines: Iterable[list[bytes]],
        *,
        shuffle: bool = False,
        seed: int = 0,
        noise: float = 0.0,
        label: str = "class",
    ) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets = array("q", [0])
        choices = seed if shuffle else None, (float(noise), seed, label) if noise else None
        digest = xxh3_128(repr(choices).encode())
        for some in lines:
            text = b"".join(some)
            self._file.write(text)
            digest.update(text)
            self._offsets.extend(accumulate(map(len, some), initial=self._offsets.pop()))
        self._file.flush()
        self.name = digest.hexdigest()
        """The same for the same rows in the same order, whatever the file is called."""
        self._order = permutation(len(self), seed) if shuffle else range(len(self))
        every_line = map(self._line, range(len(self)))
        self._noise = NoisyLabels(every_line, label, noise, seed) if noise else None

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def lines(self, start: int, most: int) -> list[bytes]:
        """The rows from `start` that fit into one message, and at least one."""
        lines: list[bytes] = []
        size = 0
        for row in self._order[start : start + most]:
            line = self._line(row)
            if self._noise:
                line = self._noise.apply(row, line)
            size += len(line) + 1
            if lines and size > _MESSAGE_BYTES:
                break
            lines.append(line)
        return lines

    def close(self) -> None:
        self._file.close()

    def _line(self, row: int) -> bytes:
        start = self._offsets[row]
        return os.pread(self._file.fileno(), self._offsets[row + 1] - start, start)
