"""The trainer's life: resume, then learn, report and checkpoint until SIGTERM."""

import gc
import signal
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING

import msgspec

from paretostream.log.base import Log
from paretostream.sbb.settings import Settings
from paretostream.trainer.channel import Renewal, Update
from paretostream.trainer.checkpoints.checkpointer import Checkpointer
from paretostream.trainer.checkpoints.reconcile import reconcile
from paretostream.trainer.checkpoints.state import State
from paretostream.trainer.checkpoints.store import CheckpointStore
from paretostream.trainer.config import TrainerConfig
from paretostream.trainer.reading.intake import Intake

if TYPE_CHECKING:
    from paretostream.trainer.reporting.publisher import Publisher
    from paretostream.trainer.reporting.reporter import Reporter
    from paretostream.trainer.trainer import Trainer

_SHORTEST_NAP, _LONGEST_NAP = 0.002, 0.05


def run(config: TrainerConfig, send: Callable[[Update | Renewal], None], may_renew: bool) -> None:
    store = CheckpointStore(config.state_dir)
    checkpoint = store.load()
    checkpoint.state = state = reconcile(checkpoint.state, config)
    log = config.address.open()
    with closing(Intake(log, config, state)) as intake, _publishing(log, config) as publisher:
        checkpointer = Checkpointer(store, intake, state, config.checkpoint_seconds)
        checkpointer.save_origin()
        send(_opening_update(state, intake))

        # Loading numba takes a second, and compiling half a minute. The parent serves meanwhile.
        from paretostream.trainer.reporting.reporter import Reporter
        from paretostream.trainer.trainer import Trainer

        # A new process would find a later `latest`.
        if (
            _compile(state.options.settings)
            and may_renew
            and state.options.source.start != "latest"
        ):
            send(Renewal())
            return
        trainer = Trainer(intake, checkpoint)
        reporter = Reporter(trainer, checkpointer, publisher, state, send)
        del checkpoint, state  # As large as the learner.
        # Decoding sets off full collections, which would each walk all of numba's objects.
        gc.freeze()
        _work_until_sigterm(trainer, checkpointer, reporter)


def _work_until_sigterm(
    trainer: "Trainer", checkpointer: Checkpointer, reporter: "Reporter"
) -> None:
    """Until now SIGTERM ended the process at once, there being nothing to save."""
    stop, nap = threading.Event(), _SHORTEST_NAP
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    while not stop.is_set():
        worked = trainer.step()
        checkpointer.save_if_due(trainer.work_done(), reporter.checkpoint)
        reporter.report_if_due(idle=not worked)
        nap = _SHORTEST_NAP if worked else min(2 * nap, _LONGEST_NAP)
        if not worked:
            time.sleep(nap)
    checkpointer.save(trainer.work_done(), reporter.checkpoint)
    reporter.report()


def _compile(settings: Settings) -> bool:
    """Whether the kernels had to be compiled, rather than loaded."""
    from numba.core.event import install_recorder

    from paretostream.sbb.learner import compile_kernels

    with install_recorder("numba:compile") as compiled:
        compile_kernels(settings)
    return bool(compiled.buffer)


def _publishing(log: Log, config: TrainerConfig) -> AbstractContextManager["Publisher | None"]:
    if config.models_topic is None:
        return nullcontext()
    # The embedded log does without Kafka.
    from paretostream.trainer.reporting.publisher import Publisher

    return closing(Publisher(log, config.models_topic))


def _opening_update(state: State, intake: Intake) -> Update:
    """The checkpoint's champion and counts. Until the log answers, the lag is taken to be 1."""
    report = msgspec.structs.replace(
        state.report,
        state="starting",
        message="",
        reported_at=time.time(),
        settings=state.options.by_name(),
        lag=intake.lag() or int(state.lesson is not None or intake.health().state == "down"),
        join=state.join.counts if state.options.source.joins else None,
    )
    return Update(report, state.champion, msgspec.msgpack.encode(state.history))
