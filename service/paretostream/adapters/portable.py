"""The ways in which a model leaves Python: as a file, as words, or as code."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal

from paretostream.adapters.options import as_list
from paretostream.errors import UserError
from paretostream.model import file
from paretostream.model.explain.description import as_text, describe
from paretostream.model.export.python import to_python
from paretostream.model.export.sql import to_sql
from paretostream.model.model import Model


class Portable(ABC):
    @abstractmethod
    def _champion(self) -> Model | None: ...

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `load_model` and every command read."""
        file.save(self._model_to_share(), Path(path))

    def explain(self) -> str:
        """What `paretostream explain` prints: each class's bid, and the fields that matter."""
        return as_text(describe(self._model_to_share()))

    def export(
        self,
        to: Literal["python", "sql"],
        *,
        table: str = "records",
        keep: str | Iterable[str] = (),
        typed: bool = False,
    ) -> str:
        """What `paretostream export` prints. The keywords are its options for SQL."""
        if to == "sql":
            return to_sql(self._model_to_share(), table, as_list(keep), typed)
        if to == "python":
            return to_python(self._model_to_share())
        raise UserError(f"export to 'python' or 'sql', not {to!r}")

    def _model_to_share(self) -> Model:
        if model := self._champion():
            return model
        raise UserError("no model yet: it takes a few rows of two classes, and any warm-up")
