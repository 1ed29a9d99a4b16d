"""The stream learner as a River classifier."""

import math
import secrets
from collections.abc import Hashable
from typing import Any, Literal

import paretostream.adapters.pickling  # noqa: F401
from paretostream.adapters.extras import needs_extra
from paretostream.adapters.options import Fields, in_python_words, options_of, schema_of
from paretostream.adapters.portable import Portable
from paretostream.adapters.record import RecordReader
from paretostream.errors import UserError
from paretostream.model.model import Model
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.flatten import scalar
from paretostream.records.labels import label_fault
from paretostream.records.schema import Schema
from paretostream.sbb.rows import NO_CHAMPION, RowLearner
from paretostream.sbb.settings import Settings

with needs_extra("river", "river"):
    from river import base

Record = dict[Any, Any]


class SBBClassifier(base.Classifier, Portable):
    """Symbiotic bid-based genetic programming, for imbalanced streams.

    It answers with the champion that the service would serve after the same rows. The parameters
    are the options of `paretostream train`; `seed=None` draws a seed.

    >>> from river import datasets, evaluate, metrics
    >>> rows = datasets.ImageSegments()
    >>> evaluate.progressive_val_score(rows, SBBClassifier(), metrics.Accuracy()).get() > 0.9
    True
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
        self._start(settings, schema_of(parameters, None, ()))
        self._plain: dict[Hashable, Label] = {}
        """Each label that was learned, as a model can hold it."""
        self._given: dict[Label, Any] = {}

    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: Record, y: Hashable) -> None:
        row = self._read(x)
        is_new = y not in self._plain
        label = self._new_label(y) if is_new else self._plain[y]
        for refusal in self._learner.learn_row(row, label):
            raise UserError(in_python_words(refusal.reason))
        if is_new:
            self._plain[y] = label
            self._given.setdefault(label, y)

    def predict_one(self, x: Record, **kwargs: Any) -> Any:
        """The champion's label; before there is one, the commonest label so far, if any."""
        row, learner = self._read(x), self._learner
        if self._has_decision and (model := learner.champion()):
            return self._given[model.classes[model.classify(learner.taps.peek(row))[0]]]
        winner, _ = learner.answer(row)
        if winner == NO_CHAMPION:
            return super().predict_one(x)
        return self._given[learner.classes[winner]]

    def predict_proba_one(self, x: Record, **kwargs: Any) -> dict[Any, float]:
        """The champion's scores, which treat the classes as equally likely."""
        row, learner = self._read(x), self._learner
        winner, bids = learner.answer(row)
        if winner == NO_CHAMPION:
            weights = list(map(float, learner.progress().class_rows.values()))
        else:
            top = float(bids[winner])
            weights = [math.exp(bid - top) for bid in bids.tolist()]
        mass, shares = sum(weights), dict.fromkeys(self._given.values(), 0.0)
        for label, weight in zip(learner.classes, weights, strict=True):
            shares[self._given[label]] = weight / mass
        return shares

    def _champion(self) -> Model | None:
        return self._learner.measured_champion()

    def _start(self, settings: Settings, schema: Schema) -> None:
        self._learner, self._reader = RowLearner(settings, schema), RecordReader(schema)
        self._has_decision = settings.objective != "balanced" or settings.max_fpr is not None

    def _read(self, x: Record) -> Batch:
        if not self._plain and self._reader.schema.label in x:
            self._start(self._learner.settings, schema_of(self._get_params(), None, x))
        return self._reader.read(x)

    def _new_label(self, y: Hashable) -> Label:
        """`1` and `"1"` are one class, in the form first seen."""
        label: Any = str(y) if isinstance(y, tuple) else scalar(y)
        if label_fault(label, "y"):
            raise UserError(f"y is missing, or cannot be a label: {y!r:.40}")
        same = (known for known in self._given if class_key(known) == class_key(label))
        return next(same, label)
