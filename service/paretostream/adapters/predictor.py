"""A fixed model that answers as a fitted scikit-learn classifier does, without that library."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import paretostream.adapters.pickling  # noqa: F401
from paretostream.adapters.inputs import Inputs
from paretostream.adapters.portable import Portable
from paretostream.model import file
from paretostream.model.model import Model, Prediction
from paretostream.records.batch import Label, class_key
from paretostream.records.flatten import scalar

Shares = NDArray[np.float64]


def load_model(path: str | PathLike[str]) -> "Predictor":
    """Read a model file, as `train`, `GET /model` and `save` write it."""
    model = file.load(Path(path))
    return Predictor(model, _sorted(model.classes))


class Predictor(Portable):
    """`X` is a pandas or polars frame, an Arrow table, a list of records or an array.

    Columns are found by name. Those of an array are `names`, or else x0, x1 and so on.
    """

    def __init__(
        self, model: Model, classes: NDArray[Any], names: Sequence[str] | None = None
    ) -> None:
        self.classes_ = classes
        self._model, self._names, self._inputs = model, names, Inputs(model, names)
        # With its type, since Python takes True for 1 and a model does not.
        place = {_identity(scalar(label)): index for index, label in enumerate(classes.tolist())}
        self._places = np.array([place[_identity(label)] for label in model.classes])
        self._labels: NDArray[Any] = classes[self._places]

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self._model, self.classes_, self._names)

    def __repr__(self) -> str:
        model = self._model
        return (
            f"<paretostream model {model.version}: {len(model.classes)} classes, "
            f"{len(model.fields)} fields, {model.size} instructions>"
        )

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that the model reads. It needs no others."""
        return self._model.fields

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label."""
        winners = list(map(self._model.classify, self._inputs.batches(X)))
        return self._labels.take(winners[0] if len(winners) == 1 else np.concatenate(winners))

    def predict_proba(self, X: Any) -> Shares:
        """Rows by `classes_`: the scores, which treat the classes as equally likely."""
        return self._shares(X, lambda answers: answers.scores)

    def predict_calibrated_proba(self, X: Any) -> Shares:
        """Rows by `classes_`: probabilities at the class frequencies that training saw."""
        return self._shares(X, lambda answers: answers.probabilities)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy. Labels are compared as the model does: `1` and `"1"` are one class."""
        pairs = zip(self.predict(X).tolist(), np.asarray(y).tolist(), strict=True)
        return float(np.mean([class_key(answer) == class_key(label) for answer, label in pairs]))

    def _shares(self, X: Any, chosen: Callable[[Prediction], Shares]) -> Shares:
        """A class that the model does not bid for has none."""
        parts = [chosen(self._model.predict(batch)) for batch in self._inputs.batches(X)]
        shares = np.zeros((sum(map(len, parts)), len(self.classes_)))
        shares[:, self._places] = np.concatenate(parts)
        return shares

    def _champion(self) -> Model:
        return self._model


class Undecided:
    """Stands in until a stream has given a champion: it answers with the classes' shares."""

    def __init__(self, classes: NDArray[Any], class_rows: Mapping[str, int]) -> None:
        self.classes_ = classes
        rows = np.array([class_rows.get(class_key(label), 0) for label in classes.tolist()])
        self._shares = rows / rows.sum()

    def predict(self, X: Any) -> NDArray[Any]:
        return np.repeat(self.classes_[self._shares.argmax(keepdims=True)], len(X))

    def predict_proba(self, X: Any) -> Shares:
        return np.tile(self._shares, (len(X), 1))

    predict_calibrated_proba = predict_proba


def _identity(label: object) -> tuple[object, bool]:
    return label, isinstance(label, bool)


def _sorted(labels: Sequence[Label]) -> NDArray[Any]:
    mixed = len(set(map(type, labels))) > 1
    ordered = sorted(labels, key=lambda label: (isinstance(label, str), label))
    return np.array(ordered, object if mixed else None)
