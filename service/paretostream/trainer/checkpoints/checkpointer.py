"""When to checkpoint, and the order of doing it: outputs, then the file, then the log."""

import logging
import time
from collections.abc import Callable

from paretostream.trainer.checkpoints.state import Checkpoint, FeedState, State
from paretostream.trainer.checkpoints.store import CheckpointStore
from paretostream.trainer.reading.intake import Bookmark, Intake

logger = logging.getLogger(__name__)

MIN_SECONDS = 5.0
# A crash only costs the time to learn those rows again, so a large state is written less often.
BYTES_PER_SECOND = 500_000


class Checkpointer:
    def __init__(
        self, store: CheckpointStore, intake: Intake, resumed: State, seconds: float | None
    ) -> None:
        self.store = store
        self.saved_at = resumed.report.checkpoint_at
        self.error: str | None = None
        self.failures = resumed.report.checkpoint_failures
        self._intake = intake
        self._options = resumed.options
        self._seconds = seconds
        self._has_learner = resumed.learner is not None
        """Whether a saved checkpoint holds one. From then on, the options are bound."""
        self._has_origin = bool(resumed.rows.positions.offsets)
        self._newest: Bookmark | None = intake.bookmark() if self._has_learner else None
        """Where the newest checkpoint stands. The log is trimmed to there after the next one."""
        self._older_work: int | None = None
        self._newest_work: int | None = None
        self._attempted = time.monotonic()

    def save_if_due(self, work: int, capture: Callable[[], Checkpoint]) -> None:
        """`work` stands for the state: it grows whenever that changes."""
        interval = self._seconds or max(MIN_SECONDS, self.store.last_bytes / BYTES_PER_SECOND)
        due = time.monotonic() - self._attempted >= interval
        if due or self.error is None:
            self.save_origin()
        # An idle state is saved twice, since the log is only trimmed behind the older checkpoint.
        if due and self._older_work != work:
            self.save(work, capture)

    def save(self, work: int, capture: Callable[[], Checkpoint]) -> None:
        """Nothing is saved before records are being accepted, so that a restart rereads all."""
        intake = self._intake
        if (self._has_learner or intake.proven()) and self._write(capture()):
            if self._newest is not None:
                intake.release(self._newest)
            self._has_learner, self._newest = True, intake.bookmark()
            self._older_work, self._newest_work = self._newest_work, work

    def save_origin(self) -> None:
        """`--from latest` must mean the same place after a crash."""
        origin = self._intake.rows.origin
        if origin.offsets and not (self._has_learner or self._has_origin):
            blank = State(options=self._options, rows=FeedState(positions=origin))
            self._has_origin = self._write(Checkpoint(blank))

    def _write(self, checkpoint: Checkpoint) -> bool:
        try:
            self._intake.flush()
            self.store.save(checkpoint)
        except OSError as error:
            self.error = f"the checkpoint could not be written: {error}"
            self.failures += 1
            logger.error("%s; the last good one is kept", self.error)
        else:
            self.saved_at, self.error = time.time(), None
        self._attempted = time.monotonic()
        return self.error is None
