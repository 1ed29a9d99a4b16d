"""The trainer process. Its standard input is a socket to the Supervisor."""

import gc
import logging
import os
import signal
import sqlite3
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from paretostream.errors import UserError
from paretostream.records.limits import YOUNG_OBJECTS
from paretostream.trainer.channel import FIRST, Failure
from paretostream.trainer.loop import run
from paretostream.trainer.process import prepare_process

# Where the two share a core, the API goes first.
NICENESS = 10


def main() -> int:
    # Ctrl-C reaches the whole process group. The parent answers it with SIGTERM, when it is ready.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(NICENESS)
    # Checkpoints, waiting events and dead letters all hold users' records.
    os.umask(0o077)
    prepare_process()
    gc.set_threshold(YOUNG_OBJECTS)
    parent = Connection(os.dup(sys.stdin.fileno()))
    config = parent.recv()
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    try:
        run(config, parent.send, may_renew=FIRST in sys.argv)
    except ConnectionError:
        return 1
    except Exception as error:
        if not isinstance(error, UserError | OSError | sqlite3.OperationalError):
            logging.getLogger("paretostream").exception("the trainer failed")
        parent.send(Failure(str(error) or type(error).__name__))
        return 1
    return 0


def _die_with(parent: Connection) -> None:
    """The parent sends nothing more, so this wakes only when it is gone, however it went."""
    with suppress(EOFError, OSError):
        parent.recv_bytes()
    os._exit(1)


if __name__ == "__main__":
    # Without waiting for client threads that an outage holds.
    os._exit(main())
