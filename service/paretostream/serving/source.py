"""Where the API gets its champion: a trainer, a models topic, or one file."""

import time
from typing import TYPE_CHECKING, Protocol

from paretostream.trainer.reporting.report import HistoryRow, Report

if TYPE_CHECKING:
    from paretostream.model.model import Model


class ChampionSource(Protocol):
    """Reading never blocks. `model` is replaced before the `report` that describes it."""

    @property
    def model(self) -> "Model | None": ...

    @property
    def report(self) -> Report: ...

    def history(self) -> list[HistoryRow]: ...

    def start(self) -> None:
        """Called by the command, before the server listens. Raises UserError on bad options."""

    def stop(self) -> None: ...


class FixedModel:
    """A source whose champion never changes."""

    def __init__(self, model: "Model") -> None:
        self.model = model
        self.report = Report(state="fixed", champion_since=time.time())

    def history(self) -> list[HistoryRow]:
        return []

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass
