"""How the long-running processes are set up: the API, the trainer and the scorers."""

import logging
import sys

from paretostream.records.display import printable

_SWITCH_SECONDS = 0.0002
"""A thread back from a kernel or a socket waits this long for the GIL, and not Python's 5 ms."""


class _OneLine(logging.Formatter):
    """Messages quote labels and field names, which must not forge lines or steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def prepare_process() -> None:
    # Where SciPy is installed numba loads its BLAS, for a third of a second. No kernel uses it.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    sys.setswitchinterval(_SWITCH_SECONDS)
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("paretostream")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
