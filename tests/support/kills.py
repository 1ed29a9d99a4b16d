"""Killing a service at random moments, for the tests and for benchmarks/soak.py."""

import os
import signal
import time
from contextlib import suppress

from tests.support.kafka import wait_until

OFTEN = ("--checkpoint-seconds", "0.05")
"""So that many kills land within a checkpoint."""


def kill_both(service):
    service.kill()


def kill_parent(service):
    service.process.kill()
    service.process.wait()


def kill_trainer(service):
    restarts = service.status()["trainer_restarts"]
    with suppress(ProcessLookupError):
        os.kill(wait_until(service.trainer_pid), signal.SIGKILL)
    service.wait_for(lambda status: status["trainer_restarts"] > restarts)


KILLS = (kill_both, kill_parent, kill_trainer)


def survive(start, send, parts, chance):
    """Send each part and kill soon after, in each way by turns. Returns the last service."""
    service = start()
    for number, part in enumerate(parts):
        service.wait_for(lambda status: status["state"] not in ("starting", "restarting"))
        send(service, part)
        # Not a wait for anything: it chooses the moment.
        time.sleep(chance.uniform(0, 0.3))
        KILLS[number % len(KILLS)](service)
        if service.process.poll() is not None:
            service = start()
    return service
