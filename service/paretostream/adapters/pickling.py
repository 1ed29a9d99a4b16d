"""Learners and models are pickled and copied in their stored forms.

Those are checked when read, outlive changes to the classes, and give the kernels arrays of their
own, where joblib would hand back read-only maps.
"""

import copyreg

from paretostream.model import file
from paretostream.model.model import Model
from paretostream.sbb.learner import Learner

copyreg.pickle(Learner, lambda learner: (Learner.restore, (learner.snapshot(),)))  # type: ignore[arg-type, return-value]
copyreg.pickle(Model, lambda model: (file.loads, (file.dumps(model),)))  # type: ignore[arg-type, return-value]
