"""The trainer's state as Reports, taken between steps so that each is of one exact moment."""

import logging
import time
from collections.abc import Callable
from statistics import fmean
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from paretostream.model.file import dumps, loads
from paretostream.trainer.channel import Update
from paretostream.trainer.checkpoints.checkpointer import Checkpointer
from paretostream.trainer.checkpoints.state import Checkpoint, State
from paretostream.trainer.reporting import history
from paretostream.trainer.reporting.hints import hints
from paretostream.trainer.reporting.leak_watch import LeakWatch
from paretostream.trainer.reporting.quality import on_test_rows
from paretostream.trainer.reporting.report import Activity, HistoryRow, Report
from paretostream.trainer.trainer import Trainer

if TYPE_CHECKING:
    from paretostream.trainer.reporting.publisher import Publisher

logger = logging.getLogger(__name__)

INTERVAL_SECONDS = 0.2
_MAX_SHARE_OF_TIME = 0.05
_LONGEST_SECONDS = 2.0
_IDLE_SECONDS = 1.0


class Reporter:
    def __init__(
        self,
        trainer: Trainer,
        checkpointer: Checkpointer,
        publisher: "Publisher | None",
        resumed: State,
        send: Callable[[Update], None],
    ) -> None:
        self._trainer = trainer
        self._checkpointer = checkpointer
        self._publisher = publisher
        self._send = send
        self._leaks = LeakWatch()
        self._learning = resumed.report
        self._champion, self._history = resumed.champion, resumed.history
        self._sent: tuple[bytes | None, list[HistoryRow]] = None, self._history
        self._measured_work: int | None = None
        self._worked_at = float("-inf")
        self._due = 0.0
        self._was_behind = False
        self._message = ""

    def report_if_due(self, idle: bool) -> None:
        """Reports are rationed while the trainer works, but the end of a backlog shows at once."""
        started = time.monotonic()
        if started >= self._due or (idle and self._was_behind and not self._trainer.lag()):
            self.report()
            spent = time.monotonic() - started
            rest = min(max(INTERVAL_SECONDS, spent / _MAX_SHARE_OF_TIME), _LONGEST_SECONDS)
            self._due = time.monotonic() + rest

    def report(self) -> None:
        report = self._report()
        champion = None if self._champion == self._sent[0] else self._champion
        rows = None if self._history is self._sent[1] else msgspec.msgpack.encode(self._history)
        model = self._trainer.served if champion else None
        self._send(Update(report, champion, rows, model and model.portable()))
        self._sent, self._was_behind = (self._champion, self._history), report.lag > 0
        if champion is not None and self._publisher is not None:
            self._publisher.publish(champion)
        self._log(report)

    def checkpoint(self) -> Checkpoint:
        """The trainer's own, with what a restarted service shows at once."""
        report = replace(self._report(), checkpoint_at=time.time(), checkpoint_error=None)
        checkpoint = self._trainer.checkpoint()
        checkpoint.state = replace(
            checkpoint.state, report=report, champion=self._champion, history=self._history
        )
        return checkpoint

    def _report(self) -> Report:
        trainer, intake, checkpointer = self._trainer, self._trainer.intake, self._checkpointer
        if (work := trainer.work_done()) != self._measured_work:
            self._measured_work = work
            self._worked_at = time.monotonic() if work else self._worked_at
            self._measure_learning()
        lag = trainer.lag()
        state, message = self._state(lag)
        healths = [feed.reader.health() for feed in intake.feeds.values()]
        return replace(
            self._learning,
            state=state,
            message=message,
            warnings=(*self._warnings(), *(health.notice for health in healths if health.notice)),
            reported_at=time.time(),
            settings=trainer.options.by_name(),
            rows_rejected=intake.letters.count,
            rows_filtered=intake.rows.state.filtered,
            rejections=tuple(intake.letters.latest),
            lag=lag,
            log_state=intake.health().state,
            messages_skipped=sum(health.skipped for health in healths),
            join=None if intake.join is None else intake.join.state.counts,
            checkpoint_at=checkpointer.saved_at,
            checkpoint_error=checkpointer.error,
            checkpoint_failures=checkpointer.failures,
        )

    def _measure_learning(self) -> None:
        """The costly part, which only work changes."""
        trainer, learner = self._trainer, self._trainer.learner
        progress, model = learner.progress(), learner.measured_champion()
        since = self._learning.champion_since
        if model is not None:
            before = trainer.served or (self._champion and loads(self._champion))
            since = since if before and before.version == model.version else time.time()
            trainer.served, self._champion = model, dumps(model)
        positive = learner.settings.positive
        rates = progress.prequential_dr
        self._leaks.watch(learner, progress.class_rows)
        self._learning = report = Report(
            rows_learned=progress.rows - trainer.relearned(),
            class_rows=progress.class_rows,
            generation=progress.generation,
            point_archive_size=progress.point_archive_size,
            host_archive_size=progress.host_archive_size,
            drifts=progress.drifts,
            state_digest=learner.digest(),
            champion_since=since,
            test_rows=len(trainer.held_out.rows),
            test=on_test_rows(model, trainer.held_out, positive),
            recent=trainer.recent.quality(progress.class_rows, positive),
            prequential_dr=rates,
            prequential_avg_dr=fmean(rates.values()) if rates else None,
        )
        if model is not None:
            self._history = history.extend(self._history, history.row_of(report, model.size))

    def _state(self, lag: int) -> tuple[Activity, str]:
        intake = self._trainer.intake
        if cause := intake.pause_cause():
            return "paused", (
                f"learning is paused, as {cause}. Restart with corrected options to read those "
                "records again, or with --no-pause to reject them and go on"
            )
        if (health := intake.health()).state != "ok":
            return "blocked", health.message
        working = lag or time.monotonic() - self._worked_at < _IDLE_SECONDS
        return "learning" if working else "idle", ""

    def _warnings(self) -> list[str]:
        warnings = [*self._checkpointer.store.warnings, *self._leaks.warnings]
        if self._publisher is not None and self._publisher.error:
            warnings.append(f"the champion is not on --models-topic yet: {self._publisher.error}")
        return [*warnings, *hints(self._trainer, self._learning)]

    def _log(self, report: Report) -> None:
        if report.message != self._message:
            self._message = report.message
            if report.message:
                logger.warning(report.message)
            else:
                logger.info("reading the log")
