"""The trainer's life: resume, then learn, report and checkpoint until SIGTERM."""

import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import msgspec

from paretostream.trainer.channel import Update
from paretostream.trainer.config import TrainerConfig
from paretostream.trainer.intake import Intake
from paretostream.trainer.publisher import Publisher
from paretostream.trainer.reconcile import reconcile
from paretostream.trainer.state import State
from paretostream.trainer.store import CheckpointStore

_SHORTEST_NAP, _LONGEST_NAP = 0.002, 0.05


def run(config: TrainerConfig, send: Callable[[Update], None]) -> None:
    store = CheckpointStore(config.state_dir)
    checkpoint = store.load()
    checkpoint.state = state = reconcile(checkpoint.state, config)
    log = config.address.open()
    with ExitStack() as stack:
        intake = stack.enter_context(closing(Intake(log, config, state)))
        send(_opening_update(state, intake))
        publisher = None
        if config.models_topic is not None:
            publisher = stack.enter_context(closing(Publisher(log, config.models_topic)))

        # Loading numba takes a second, and compiling a minute. The parent is serving meanwhile.
        from paretostream.sbb.learner import compile_kernels
        from paretostream.trainer.checkpointer import Checkpointer
        from paretostream.trainer.reporter import Reporter
        from paretostream.trainer.trainer import Trainer

        compile_kernels(state.options.settings)
        trainer = Trainer(intake, checkpoint)
        checkpointer = Checkpointer(store, trainer, state, config.checkpoint_seconds)
        reporter = Reporter(trainer, checkpointer, publisher, state, send)
        del checkpoint, state  # As large as the learner.

        stop, nap = _on_sigterm(), _SHORTEST_NAP
        while not stop.is_set():
            worked = trainer.step()
            checkpointer.save_if_due(reporter.checkpoint)
            reporter.report_if_due()
            nap = _SHORTEST_NAP if worked else min(2 * nap, _LONGEST_NAP)
            if not worked:
                time.sleep(nap)
        checkpointer.save(reporter.checkpoint)
        reporter.report()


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


def _on_sigterm() -> threading.Event:
    """Before this is called SIGTERM ends the process at once, there being nothing to save."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    return stop
