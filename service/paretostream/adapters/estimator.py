"""What both scikit-learn classifiers share: checking input, and answering through a Predictor."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from paretostream.adapters.arrays import number_columns
from paretostream.adapters.extras import needs_extra
from paretostream.adapters.inputs import column_names, numbered
from paretostream.adapters.options import FIELD_LISTS, as_list, schema_of
from paretostream.adapters.portable import Portable
from paretostream.adapters.predictor import Predictor, Shares, Undecided
from paretostream.errors import UserError
from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.flatten import scalar
from paretostream.records.labels import label_fault
from paretostream.records.limits import MAX_CLASSES
from paretostream.records.schema import Schema
from paretostream.records.tables import from_table

with needs_extra("sklearn", "scikit-learn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data


class Classifier(ClassifierMixin, BaseEstimator, Portable):  # type: ignore[misc]
    classes_: NDArray[Any]
    n_features_in_: int
    random_state: Any
    _predictor: Predictor | Undecided

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's label."""
        X = self._to_classify(X)
        return self._predictor.predict(X)

    def predict_proba(self, X: Any) -> Shares:
        """Rows by `classes_`: the scores, which treat the classes as equally likely."""
        X = self._to_classify(X)
        return self._predictor.predict_proba(X)

    def predict_calibrated_proba(self, X: Any) -> Shares:
        """Rows by `classes_`: probabilities at the class frequencies that training saw."""
        X = self._to_classify(X)
        return self._predictor.predict_calibrated_proba(X)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """By column: the answers that change when it is shuffled, as `explain` counts them."""
        model, place = self._champion(), {name: at for at, name in enumerate(self._names())}
        changes = np.zeros(len(place))
        if model and model.usage:
            for field, count in zip(model.fields, model.usage.changes, strict=True):
                changes[next(place[n] for n in roles.with_parents(field) if n in place)] += count
        return changes / max(changes.sum(), 1.0)

    def __sklearn_is_fitted__(self) -> bool:
        return "_predictor" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _answer_with(self, predictor: Predictor | Undecided) -> Self:
        self.classes_, self._predictor = predictor.classes_, predictor
        return self

    def _to_classify(self, X: Any) -> Any:
        # scikit-learn's checks take many times as long as a row does, and these would pass them.
        fitted = self.__dict__
        is_unnamed = "_predictor" in fitted and "feature_names_in_" not in fitted
        if is_unnamed and number_columns(X) == self.n_features_in_:
            return X
        self._require_fit()
        return self._checked(X, reset=False)

    def _require_fit(self) -> None:
        check_is_fitted(self)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """A frame stays one, since an array would give all its columns one type."""
        if column_names(X) is None:
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _first_rows(self, X: Any, y: Any) -> tuple[Batch, NDArray[Any], Schema]:
        """Forget any earlier fit, and settle how these columns are read."""
        self.__dict__.pop("_predictor", None)
        X = self._checked(X, reset=True)
        names, parameters = self._names(), self.get_params()
        for option in FIELD_LISTS:
            parameters[option] = [_pattern(option, p, names) for p in as_list(parameters[option])]
        label = getattr(y, "name", None)
        schema = schema_of(parameters, label if isinstance(label, str) else None, names)
        return *self._next_rows(X, y, schema), schema

    def _next_rows(self, X: Any, y: Any, schema: Schema) -> tuple[Batch, NDArray[Any]]:
        """The labelled rows, and their distinct labels in order."""
        # scikit-learn would make floats of pandas' nullable integers and booleans.
        y = column_or_1d(np.asarray(y) if hasattr(y, "iloc") else y, warn=True)
        X = self._checked(X, reset=False)
        check_consistent_length(X, y)
        _refuse_missing(y)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        _refuse_too_many(classes)
        batch = from_table(X, schema, None if column_names(X) else self._names())
        plain: list[Any] = list(map(scalar, classes.tolist()))
        return replace(batch, classes=plain, labels=labels.astype(np.int32)), classes

    def _require_two(self, classes: NDArray[Any]) -> None:
        if len(classes) < 2:
            raise UserError(f"a model needs two classes, and y has {len(classes)} class")

    def _names(self) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return numbered(self.n_features_in_) if names is None else list(names)

    def _seeded_parameters(self) -> dict[str, Any]:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return {**self.get_params(), "seed": seed}


def merged_classes(known: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    if (known.dtype == bool) != (more.dtype == bool):
        raise UserError("labels cannot be booleans in one call and of another type in the next")
    classes = np.asarray(unique_labels(known, more))
    _refuse_too_many(classes)
    return classes


def _refuse_too_many(classes: NDArray[Any]) -> None:
    if len(classes) > MAX_CLASSES:
        raise UserError(f"y has more than {MAX_CLASSES} classes: is it an id or a measurement?")


def _pattern(option: str, given: Any, names: list[str]) -> str:
    """A mistyped `ignore` would leave a leak in, so each entry must name a column."""
    if isinstance(given, Integral) and not isinstance(given, bool):
        if -len(names) <= int(given) < len(names):
            return names[int(given)]
    elif isinstance(given, str) and any(
        roles.matches(name, [given]) or given.startswith(f"{name}.") for name in names
    ):
        return given
    raise UserError(f"{option} names no column of X: {given!r}")


def _refuse_missing(y: NDArray[Any]) -> None:
    for label in dict.fromkeys(y.tolist()):
        if label_fault(scalar(label), "y"):
            raise UserError(f"Input y contains NaN, or a missing or unusable label: {label!r:.40}")
