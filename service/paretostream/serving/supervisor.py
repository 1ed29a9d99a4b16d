"""The trainer as a child process: started, listened to, restarted when it dies, and stopped."""

import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, BinaryIO

import msgspec
from msgspec.structs import replace

from paretostream.errors import UserError
from paretostream.serving.lock import lock_directory
from paretostream.trainer.channel import FIRST, Failure, Renewal, Update
from paretostream.trainer.config import TrainerConfig
from paretostream.trainer.reporting.report import HistoryRow, Report

if TYPE_CHECKING:
    from paretostream.model.model import Model

logger = logging.getLogger(__name__)

# With the server's own second of draining, SIGTERM ends the service within five.
STOP_SECONDS = 3.2
_FIRST_DELAY, _LONGEST_DELAY = 0.25, 30.0


class _Child:
    def __init__(self, config: TrainerConfig, lock: BinaryIO, *arguments: str) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # It shares the lock, so that no new service starts beside a trainer that lives on.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "paretostream.trainer", *arguments],
                stdin=theirs.fileno(),
                pass_fds=[lock.fileno()],
            )
        self.born = time.monotonic()
        self._connection = Connection(ours.detach())
        # Not as arguments, which other users can read: the Kafka options may hold a password.
        with suppress(ConnectionError):
            self._connection.send(config)

    def receive(self) -> Update | Renewal | Failure:
        """After anything but an Update the process has ended."""
        try:
            message: Update | Renewal | Failure = self._connection.recv()
        except (EOFError, OSError):
            code = self.process.wait()
            message = Failure(f"killed by signal {-code}" if code < 0 else f"exit code {code}")
        if not isinstance(message, Update):
            self._connection.close()
            self.process.wait()
        return message


class Supervisor:
    def __init__(self, config: TrainerConfig) -> None:
        self.model: Model | None = None
        self.report = Report()
        self._config = config
        self._history = msgspec.msgpack.encode([])
        self._stopping = threading.Event()
        self._spawning = threading.Lock()

    def history(self) -> list[HistoryRow]:
        return msgspec.msgpack.decode(self._history, type=list[HistoryRow])

    def start(self) -> None:
        """Returns once the trainer has accepted the state directory and the options."""
        self._lock = lock_directory(self._config.state_dir)
        self._child = _Child(self._config, self._lock, FIRST)
        opening = self._child.receive()
        if isinstance(opening, Failure):
            self._lock.close()
            raise UserError(opening.message)
        assert isinstance(opening, Update)
        self._take(opening)
        threading.Thread(target=self._listen, name="supervisor", daemon=True).start()

    def stop(self) -> None:
        with self._spawning:
            self._stopping.set()
        process = self._child.process
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            logger.warning("the trainer was too slow to stop: it will go on from its checkpoint")
            process.kill()
            process.wait()
        self._lock.close()

    def _listen(self) -> None:
        delay = _FIRST_DELAY
        while True:
            while isinstance(message := self._child.receive(), Update):
                self._take(message)
            if self._stopping.is_set():
                return
            if isinstance(message, Renewal):
                self._respawn(0)
                continue
            if time.monotonic() - self._child.born > _LONGEST_DELAY:
                delay = _FIRST_DELAY
            self._announce(message)
            self._respawn(delay)
            delay = min(2 * delay, _LONGEST_DELAY)

    def _respawn(self, delay: float) -> None:
        self._stopping.wait(delay)
        with self._spawning:
            try:
                if not self._stopping.is_set():
                    self._child = _Child(self._config, self._lock)
            except OSError as error:
                logger.error("the trainer could not be started: %s", error)

    def _announce(self, failure: Failure) -> None:
        message = f"the trainer stopped ({failure.message}) and restarts from its checkpoint"
        logger.error(message)
        restarts = self.report.trainer_restarts + 1
        self.report = replace(
            self.report, state="restarting", message=message, trainer_restarts=restarts
        )

    def _take(self, update: Update) -> None:
        if update.report.state != "starting":
            _load_predictor()
        if update.champion is not None:
            self.model = update.model or _load_predictor()(update.champion)
        if update.history is not None:
            self._history = update.history
        self.report = replace(update.report, trainer_restarts=self.report.trainer_restarts)


@cache
def _load_predictor() -> Callable[[bytes], "Model"]:
    """Loads numba and the kernels, which neither a refusal nor a request should wait for."""
    from paretostream.model.answers.writing import load_kernels
    from paretostream.model.file import loads

    load_kernels()
    return loads
