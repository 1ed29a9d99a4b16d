"""What `train` refuses or warns of, once it has seen what the learner made of a file."""

import logging

from paretostream.cli.training_file import TrainingFile
from paretostream.errors import UserError
from paretostream.model.evaluation import Confusion
from paretostream.model.model import Model
from paretostream.records.batch import class_key
from paretostream.records.display import listed, warn
from paretostream.sbb.learner import Learner
from paretostream.trainer.reporting.leak_watch import LeakWatch

ABOVE_CHANCE = 0.1


def checked(champion: Model | None, learner: Learner, source: TrainingFile) -> Model:
    class_rows, positive = learner.progress().class_rows, learner.settings.positive
    if champion is None:
        raise UserError(f"{source.file}: {_why_no_model(class_rows)}")
    learned = list(map(class_key, champion.classes))
    if positive is not None and positive not in learned:
        raise UserError(
            f"{source.file}: --positive {positive!r} is none of the classes learned: "
            f"{listed(learned)}"
        )
    if unread := learner.unread_fields():
        cause = (
            f"{listed(unread)} left out, for following the order of the rows or for ending "
            "early. If the file is only sorted that way, give --shuffle; if not, --ignore"
        )
        if _guesses(champion, learner):
            raise UserError(f"{source.file}: nothing was learned with {cause}")
        warn(f"{source.file}: {cause}")
    if dropped := sorted(source.class_keys - set(learned)):
        warn(
            f"{source.file}: the model never answers {listed(dropped)}. A class needs two credible "
            "rows, and is retired after a long absence unless you give --shuffle"
        )
    logging.basicConfig(format="warning: %(message)s")
    LeakWatch().watch(learner, class_rows)
    return champion


def _guesses(champion: Model, learner: Learner) -> bool:
    """Whether its bids are hardly better than chance, even on rows that it has learned."""
    rows, confusion = learner.sample(), Confusion()
    confusion.add_batch(rows, champion.classes, champion.bids(rows).argmax(axis=1))
    return (confusion.average_dr or 0) < 1 / len(confusion.counts) + ABOVE_CHANCE


def _why_no_model(class_rows: dict[str, int]) -> str:
    if not class_rows:
        return "no rows to learn from"
    if len(class_rows) == 1:
        return f"every row has the label {next(iter(class_rows))!r}, and a model needs two classes"
    return "too few rows of two classes, or no fields, to learn from"
