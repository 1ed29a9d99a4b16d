"""Labelled rows on their way into the learner, a slice at a time."""

from dataclasses import dataclass, replace

import msgspec

from paretostream.records.batch import Batch
from paretostream.records.labels import index_labels
from paretostream.records.schema import Schema
from paretostream.trainer.checkpoints.state import LessonState
from paretostream.trainer.reading.chunk import Chunk


@dataclass(frozen=True, slots=True)
class Lesson:
    state: LessonState
    chunk: Chunk

    @classmethod
    def decode(cls, state: LessonState, schema: Schema) -> "Lesson":
        chunk = Chunk.decode(state.messages, schema, labelled=state.labels is None)
        if state.labels is None:
            return cls(state, chunk)
        texts, indices = index_labels(state.labels)
        classes = list(map(msgspec.json.decode, texts))
        batch = replace(chunk.batch, classes=classes, labels=indices[chunk.origins()])
        return cls(state, replace(chunk, batch=batch))

    def take(self, rows: int) -> Batch:
        batch = self.chunk.batch.take(slice(self.state.done, self.state.done + rows))
        self.state.done += len(batch)
        return batch

    def finished(self) -> bool:
        return self.state.done >= len(self.chunk.batch)

    def messages_left(self) -> int:
        return len(self.chunk.messages) - int(self.chunk.origins()[self.state.done])

    def repeats_left(self) -> int:
        return sum(row >= self.state.done for row in self.state.repeats)
