"""Learners and models are pickled and copied in their stored forms.

Those are checked when read, outlive changes to the classes, and give the kernels arrays of their
own, where joblib would hand back read-only maps.
"""

import copyreg
from typing import Any

from paretostream.model import file
from paretostream.model.model import Model
from paretostream.sbb.learner import Learner
from paretostream.sbb.rows import RowLearner


def _stored_learner(learner: Learner) -> tuple[Any, ...]:
    return learner.restore, (learner.snapshot(),)


def _stored_model(model: Model) -> tuple[Any, ...]:
    return file.loads, (file.dumps(model),)


copyreg.pickle(Learner, _stored_learner)
copyreg.pickle(RowLearner, _stored_learner)
copyreg.pickle(Model, _stored_model)
