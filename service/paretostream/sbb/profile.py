"""What the learner needs of a profile, beyond the compiled parts that its state selects."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.model.codebook import Codebook
from paretostream.model.model import Calibration, Symbiont
from paretostream.records.batch import Batch
from paretostream.records.cells import Cells
from paretostream.sbb.settings import Settings


class Shape(NamedTuple):
    """The sizes that fix a state's arrays."""

    fields: int
    classes: int
    capacity: int


class Champion(NamedTuple):
    symbionts: tuple[Symbiont, ...]
    """One at least for each class that it can predict."""
    calibration: Calibration
    classes: NDArray[np.intp]
    """The learner's classes that the model lists. Symbionts and calibration follow this order."""
    offsets: tuple[float, ...] = ()
    """What the objective or the budget adds to the bids."""


class Tally(NamedTuple):
    point_archive_size: int
    host_archive_size: int
    drifts: int = 0


class Profile(ABC):
    """Owns a state: named tuples of arrays, with at least a `stream` and a `window`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.codebook: Codebook = {}
        self.state: Any = self.blank(Shape(0, 0, 1))

    @property
    def shape(self) -> Shape:
        capacity, fields = self.state.window.rows.shape
        return Shape(fields, len(self.state.window.counts), capacity)

    @abstractmethod
    def blank(self, shape: Shape) -> Any:
        """A state that has seen nothing."""

    @abstractmethod
    def reshape(self, fields: int, classes: int, kept: NDArray[np.intp]) -> None:
        """Carry the state over to new sizes. The `kept` classes come first, then the new ones."""

    @abstractmethod
    def review(self) -> NDArray[np.intp]:
        """Do the slow work that the kernels stopped for. Returns the classes that stay."""

    @abstractmethod
    def finish(self) -> None:
        """The stream has ended: stop waiting for more rows before learning."""

    @abstractmethod
    def champion_stamp(self) -> Hashable:
        """Differs whenever the champion may have changed."""

    @abstractmethod
    def champion(self) -> Champion | None: ...

    @abstractmethod
    def tally(self) -> Tally: ...

    @abstractmethod
    def rows_within(self, generations: int) -> int: ...

    def mark_positive(self, label: int) -> None:  # noqa: B027
        """The class that `--positive` names has appeared."""

    def encode(self, batch: Batch) -> Batch:
        """The batch as this profile's programs read it."""
        return batch

    def unread_fields(self) -> NDArray[np.intp]:
        """Those that programs may not read."""
        return np.empty(0, np.intp)

    def held_cells(self) -> list[Cells]:
        """Every array of the state that may hold a category."""
        return []
