"""The ways in which a model leaves Python: as a file, as words, or as code."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path

from paretostream.model import file
from paretostream.model.model import Model

NO_MODEL = "there is no model yet: it takes a few rows of two classes, and any warm-up"


class Portable(ABC):
    @abstractmethod
    def _champion(self) -> Model:
        """Raises if there is none yet."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `load_model` and every command read."""
        file.save(self._champion(), Path(path))
