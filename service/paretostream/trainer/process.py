"""How both of the service's processes are set up."""

import logging
import sys

from paretostream.records.display import printable


class _OneLine(logging.Formatter):
    """Messages quote labels and field names, which must not forge lines or steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def prepare_process() -> None:
    # Where SciPy is installed numba loads its BLAS, for a third of a second. No kernel uses it.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("paretostream")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
