"""Both learners as scikit-learn classifiers."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from paretostream.adapters.estimator import Classifier, merged_classes
from paretostream.adapters.options import Fields, in_python_words, options_of
from paretostream.adapters.predictor import Predictor, Undecided
from paretostream.errors import UserError
from paretostream.model.model import Model
from paretostream.pagegp.settings import PageSettings, Sampling
from paretostream.pagegp.training import train
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.shuffle import shuffled
from paretostream.sbb.learner import Learner, compile_kernels
from paretostream.sbb.settings import Settings


class SBBClassifier(Classifier):
    """Symbiotic bid-based genetic programming: one pass, rare classes, a readable model.

    X may hold text and missing values. The classes count equally, as with
    `class_weight="balanced"`. The parameters are the options of `paretostream train`, with
    `random_state` for `--seed`. `fit` shuffles unless told not to, since the learner takes a
    change along the rows for drift; `partial_fit` never does.

    >>> from sklearn.datasets import load_wine
    >>> from sklearn.model_selection import cross_val_score
    >>> X, y = load_wine(return_X_y=True)
    >>> bool(cross_val_score(SBBClassifier(), X, y).mean() > 0.9)
    True
    """

    def __init__(
        self,
        *,
        random_state: Any = 0,
        shuffle: bool = True,
        profile: Literal["default", "paper"] = "default",
        pareto: bool = True,
        window: int | Literal["all"] | None = None,
        warmup: int | None = None,
        increment: float | None = None,
        stream_rows: int | None = None,
        objective: Literal["balanced", "accuracy"] = "balanced",
        positive: Label | None = None,
        max_fpr: float | None = None,
        memory_mb: int = 64,
        id_field: str | None = "id",
        ignore: Fields | None = None,
        features: Fields | None = None,
        categorical: Fields | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        """Start anew, and learn these rows as a stream that then ends."""
        rows, classes, schema = self._first_rows(X, y)
        parameters = self._seeded_parameters()
        if self.profile == "paper" and self.stream_rows is None:
            parameters["stream_rows"] = len(rows)
        settings = options_of(Settings, parameters)
        self._require_two(classes)
        if settings.positive not in (None, *map(class_key, rows.classes)):
            raise UserError(f"positive={self.positive!r} is not among the labels")
        self._start(Learner(settings, schema))
        for batch in shuffled([rows], settings.seed) if self.shuffle else [rows]:
            self._learn(batch)
        self._learner.finish()
        if self._learner.champion() is None:
            raise UserError("too few rows of two classes, or no fields, to learn from")
        return self._serve(classes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn these rows next. A class may come at any time, whether or not `classes` has it."""
        if self.__sklearn_is_fitted__():
            rows, known = self._next_rows(X, y, self._learner.schema)
            known = merged_classes(self.classes_, known)
        else:
            rows, known, schema = self._first_rows(X, y)
            self._start(Learner(options_of(Settings, self._seeded_parameters()), schema))
        known = known if classes is None else merged_classes(known, np.asarray(classes))
        self._learn(rows)
        return self._serve(known)

    def _champion(self) -> Model | None:
        self._require_fit()
        return self._learner.measured_champion()

    def _start(self, learner: Learner) -> None:
        compile_kernels(learner.settings)
        self._learner = learner

    def _learn(self, rows: Batch) -> None:
        for refusal in self._learner.learn(rows):
            raise UserError(in_python_words(refusal.reason))

    def _serve(self, classes: NDArray[Any]) -> Self:
        if model := self._learner.champion():
            return self._answer_with(Predictor(model, classes, self._names()))
        return self._answer_with(Undecided(classes, self._learner.progress().class_rows))


class PageGPClassifier(Classifier):
    """Page-based linear genetic programming with hierarchical subset selection.

    X may hold text and missing values. The parameters are the options of `paretostream train
    --learner page-gp`, with `random_state` for `--seed`. `block_selections` is the length of a
    run; there is one run for two classes, and otherwise one for each.
    """

    def __init__(
        self,
        *,
        random_state: Any = 0,
        shuffle: bool = True,
        sampling: Sampling = "dss-dss",
        block_size: int = 5000,
        block_selections: int = 1000,
        id_field: str | None = "id",
        ignore: Fields | None = None,
        features: Fields | None = None,
        categorical: Fields | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        rows, classes, schema = self._first_rows(X, y)
        settings = options_of(PageSettings, self._seeded_parameters())
        self._require_two(classes)
        batches = shuffled([rows], settings.seed) if self.shuffle else [rows]
        try:
            self._model = train(batches, schema, settings).model
        except UserError as error:
            raise UserError(in_python_words(str(error))) from None
        return self._answer_with(Predictor(self._model, classes, self._names()))

    def _champion(self) -> Model:
        self._require_fit()
        return self._model
