"""Messages as rows, each of which can still be traced to its record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paretostream.log.base import Message
from paretostream.records.batch import Batch
from paretostream.records.decode import Parsed, Reject, from_parsed, parse
from paretostream.records.labels import Labelled
from paretostream.records.messages import Record
from paretostream.records.schema import Schema


@dataclass(frozen=True, slots=True)
class Chunk:
    messages: list[Message]
    batch: Batch
    ids: list[Any] | None
    rejects: list[Reject]
    filtered: int
    parsed: Parsed
    picks: NDArray[np.intp]
    """Each row's index among the parsed records."""

    @classmethod
    def decode(cls, messages: list[Message], schema: Schema, labelled: Labelled = True) -> "Chunk":
        """The messages must have values."""
        parsed = parse([message.value for message in messages])  # type: ignore[misc]
        numbered = Parsed(parsed.records, list(range(len(parsed.records))), parsed.lines, [])
        decoded = from_parsed(numbered, schema, labelled=labelled)
        rejects = parsed.rejects + [
            msgspec.structs.replace(reject, message=parsed.origins[reject.message])
            for reject in decoded.rejects
        ]
        rejects.sort(key=lambda reject: (reject.message, reject.line))
        return cls(
            messages, decoded.batch, decoded.ids, rejects, decoded.filtered, parsed, decoded.origins
        )

    def origins(self) -> NDArray[np.intp]:
        """The index of each row's message."""
        return np.array(self.parsed.origins, np.intp)[self.picks]

    def records(self) -> list[Record]:
        return [self.parsed.records[pick] for pick in self.picks.tolist()]

    def reject(self, row: int, reason: str) -> Reject:
        pick, parsed = int(self.picks[row]), self.parsed
        raw = msgspec.json.encode(parsed.records[pick])
        return Reject(parsed.origins[pick], parsed.lines[pick], reason, raw)

    def without(self, rows: Sequence[int], reason: str) -> "Chunk":
        """The same chunk with these rows among its rejects."""
        if not rows:
            return self
        kept = np.delete(np.arange(len(self.batch)), rows)
        return replace(
            self,
            batch=self.batch.take(kept),
            ids=self.ids and [self.ids[row] for row in kept.tolist()],
            rejects=self.rejects + [self.reject(row, reason) for row in rows],
            picks=self.picks[kept],
        )
