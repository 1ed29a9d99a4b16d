"""The stream learner as a River classifier."""

import secrets
from collections.abc import Hashable, Mapping
from typing import Any, Literal

import numpy as np
from river import base

import paretostream.adapters.pickling  # noqa: F401
from paretostream.adapters.options import Fields, in_python_words, options_of, schema_of
from paretostream.errors import UserError
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.decode import from_records
from paretostream.records.flatten import scalar
from paretostream.records.labels import label_fault
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings

Record = Mapping[Any, Any]
_FIRST_CLASS = np.zeros(1, np.int32)


class SBBClassifier(base.Classifier):
    """Symbiotic bid-based genetic programming, for imbalanced streams.

    It answers with the champion that the service would serve after the same rows. The parameters
    are the options of `paretostream train`; `seed=None` draws a seed.
    """

    def __init__(
        self,
        seed: int | None = 0,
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
        taps: int = 1,
        tap_stride: int = 1,
        tap_labels: bool = False,
    ) -> None:
        parameters = {name: value for name, value in locals().items() if name != "self"}
        vars(self).update(parameters)
        seed = secrets.randbits(63) if seed is None else seed
        settings = options_of(Settings, parameters | {"seed": seed})
        self._learner = Learner(settings, schema_of(parameters, None, ()))
        self._labels: dict[str, Any] = {}

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Record, y: Hashable) -> None:
        label: Any = scalar(y)
        if fault := label_fault(label, "y"):
            raise UserError(fault)
        row = self._row(x)
        row = Batch(row.fields, row.cells, row.texts, (label,), _FIRST_CLASS)
        for refusal in self._learner.learn(row):
            raise UserError(in_python_words(refusal.reason))
        self._labels.setdefault(class_key(label), y)

    def predict_one(self, x: Record, **kwargs: Any) -> Any:
        model = self._learner.champion()
        if model is None:
            return super().predict_one(x)
        winner = model.classify(self._learner.taps.peek(self._row(x)))[0]
        return self._labels[class_key(model.classes[winner])]

    def predict_proba_one(self, x: Record, **kwargs: Any) -> dict[Any, float]:
        model = self._learner.champion()
        if model is None:
            return {label: 1 / len(self._labels) for label in self._labels.values()}
        scores = model.predict(self._learner.taps.peek(self._row(x))).scores[0].tolist()
        shares = dict(zip(map(class_key, model.classes), scores, strict=True))
        return {label: shares.get(key, 0.0) for key, label in self._labels.items()}

    def _row(self, x: Record) -> Batch:
        decoded = from_records([x], self._learner.schema, labelled=False)
        for reject in decoded.rejects:
            raise UserError(reject.reason)
        return decoded.batch
