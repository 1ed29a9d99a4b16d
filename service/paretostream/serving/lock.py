"""One service to a state directory."""

import fcntl
import time
from pathlib import Path
from typing import BinaryIO

from paretostream.errors import UserError

# The trainer of a service that was killed shares its lock, and takes a moment to follow it.
_PATIENCE_SECONDS = 2.0


def lock_directory(directory: Path) -> BinaryIO:
    """The lock lasts until every process that has the returned file closes it, or dies."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = (directory / "lock").open("ab")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        except BlockingIOError:
            time.sleep(0.05)
    file.close()
    raise UserError(
        f"the state directory {directory} is locked, in use by another paretostream process: "
        "stop that, or give another --state-dir"
    )
