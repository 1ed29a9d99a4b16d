"""What the trainer process sends to its parent."""

from typing import TYPE_CHECKING, NamedTuple

from paretostream.trainer.reporting.report import Report

if TYPE_CHECKING:
    from paretostream.model.model import Model

FIRST = "first"
"""The argument of the first trainer that a service starts. Only that may ask for a Renewal."""


class Update(NamedTuple):
    report: Report
    champion: bytes | None = None
    """A model file, unless the last one still stands."""
    history: bytes | None = None
    """Likewise, its rows as MessagePack. They are only decoded when somebody asks for them."""
    model: "Model | None" = None
    """`champion`, ready to answer. Reading the file would hold up requests for milliseconds."""


class Failure(NamedTuple):
    """The trainer's last words."""

    message: str


class Renewal:
    """Asks for a fresh process. One that compiled the kernels holds on to over 100 MB."""
