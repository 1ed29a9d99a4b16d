"""What the trainer process sends to its parent."""

from typing import NamedTuple

from paretostream.trainer.report import Report

FIRST = "first"
"""The argument of the first trainer that a service starts. Only that may ask for a Renewal."""


class Update(NamedTuple):
    report: Report
    champion: bytes | None = None
    """A model file, unless the last one still stands."""
    history: bytes | None = None
    """Likewise, its rows as MessagePack. They are only decoded when somebody asks for them."""


class Failure(NamedTuple):
    """The trainer's last words."""

    message: str


class Renewal:
    """Asks for a fresh process. One that compiled the kernels holds on to over 100 MB."""
