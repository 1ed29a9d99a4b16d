"""What the trainer process sends to its parent."""

from typing import NamedTuple

from paretostream.trainer.report import Report


class Update(NamedTuple):
    report: Report
    champion: bytes | None = None
    """A model file, unless the last one still stands."""
    history: bytes | None = None
    """Likewise, its rows as MessagePack. They are only decoded when somebody asks for them."""


class Failure(NamedTuple):
    """The trainer's last words."""

    message: str
