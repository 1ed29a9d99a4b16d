"""The service's own log lines, the same in both of its processes."""

import logging

from paretostream.records.display import printable


class _OneLine(logging.Formatter):
    """Messages quote labels and field names, which must not forge lines or steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("paretostream")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
