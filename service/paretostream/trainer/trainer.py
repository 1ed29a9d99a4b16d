"""The learner, and one step of moving rows from the log into it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from paretostream.model.model import Model
from paretostream.records.batch import Batch
from paretostream.records.limits import MAX_CLASSES
from paretostream.sbb.learner import Learner, Refusal
from paretostream.sbb.snapshot import Snapshot
from paretostream.trainer.checkpoints.state import Checkpoint, State
from paretostream.trainer.held_out import HeldOut
from paretostream.trainer.reading.intake import Intake
from paretostream.trainer.reading.lesson import Lesson
from paretostream.trainer.reporting.quality import RecentRows

_STEP_SECONDS = 0.1
_MAX_STEP_GENERATIONS = 512


class Trainer:
    def __init__(self, intake: Intake, checkpoint: Checkpoint) -> None:
        state = checkpoint.state
        schema = state.options.schema
        self.options = state.options
        self.intake = intake
        self.learner = _learner(checkpoint)
        self.held_out = HeldOut(schema, state.held_out, checkpoint.held_out_arrays)
        self.recent = RecentRows(self.learner.taps, schema)
        self.served: Model | None = None
        """The champion that the API was last given."""
        self.featureless = False
        """Whether the last rows had no field to learn from."""
        self._lesson = state.lesson and Lesson.decode(state.lesson, schema)
        self._slices = 0
        self._generations = 8
        self._worker = ThreadPoolExecutor(1, "learner")

    def step(self) -> bool:
        """Do about a tenth of a second's work at most. False if there was none to do."""
        before = self.work_done()
        self._take_test_rows()
        self._lesson = self._lesson or self.intake.next_lesson()
        if self._lesson is not None:
            self._learn_slice(self._lesson)
        return self.work_done() != before

    def work_done(self) -> int:
        """Grows whenever the state changes."""
        return self.intake.work_done() + self._slices

    def lag(self) -> int:
        return self.intake.lag() + (self._lesson.messages_left() if self._lesson else 0)

    def relearned(self) -> int:
        """Rows that the learner has had twice, because their label was corrected."""
        if self.intake.join is None:
            return 0
        return self.intake.join.relearned() - (self._lesson.repeats_left() if self._lesson else 0)

    def checkpoint(self) -> Checkpoint:
        snapshot = self.learner.snapshot()
        held_out, held_out_arrays = self.held_out.snapshot()
        state = State(
            options=self.options,
            lesson=self._lesson.state if self._lesson else None,
            held_out=held_out,
            learner=json.dumps(snapshot.meta),
        )
        return Checkpoint(self.intake.snapshot(state), snapshot.arrays, held_out_arrays)

    def _take_test_rows(self) -> None:
        if (chunk := self.intake.tests.take()) is not None and len(chunk.batch):
            reason = f"the test rows have more than {MAX_CLASSES} classes"
            refused = [chunk.reject(row, reason) for row in self.held_out.add(chunk.batch)]
            self.intake.tests.refuse(chunk, refused, len(chunk.batch) - len(refused))

    def _learn_slice(self, lesson: Lesson) -> None:
        first = lesson.state.done
        rows = max(1, self.learner.rows_within(self._generations))
        batch = lesson.take(rows)
        self.featureless = not batch.fields
        self.recent.score(self.served, batch)
        learning = self._worker.submit(self._learn, batch, full=len(batch) == rows)
        if lesson.finished():
            # The kernels release the GIL, so the next lesson is decoded meanwhile.
            self._lesson = self.intake.next_lesson()
        refused = [lesson.chunk.reject(first + row, reason) for row, reason in learning.result()]
        self.intake.rows.refuse(lesson.chunk, refused, len(batch) - len(refused))
        self._slices += 1

    def _learn(self, batch: Batch, *, full: bool) -> list[Refusal]:
        """The clock only sizes the next slice, and no result depends on a slice's size."""
        started = time.monotonic()
        refusals = self.learner.learn(batch)
        if time.monotonic() - started > _STEP_SECONDS:
            self._generations = max(1, self._generations // 2)
        elif full:
            self._generations = min(_MAX_STEP_GENERATIONS, self._generations * 2)
        return refusals


def _learner(checkpoint: Checkpoint) -> Learner:
    state = checkpoint.state
    if state.learner is None:
        return Learner(state.options.settings, state.options.schema)
    snapshot = Snapshot(json.loads(state.learner), checkpoint.learner_arrays)
    return Learner.restore(snapshot, state.options.schema)
