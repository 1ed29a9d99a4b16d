"""Warns of fields that give the label away, in the rows that the learner holds."""

import logging

from paretostream.records.leaks import MIN_CLASS_ROWS, find_leaks
from paretostream.sbb.learner import Learner

logger = logging.getLogger(__name__)

FIRST_ROWS = 500
PATIENT_ROWS = 10_000
"""Until then it waits for classes too rare to judge: an honest field may well part the others."""
_MAX_ROWS_BETWEEN = 1_000_000
_SHOWN = 10


class LeakWatch:
    """Looks whenever the rows of some class have doubled, so seldom in a long stream."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._looked_at: dict[str, int] = {}
        self._fields: set[str] = set()

    def watch(self, learner: Learner, class_rows: dict[str, int]) -> None:
        rows, before = sum(class_rows.values()), self._looked_at
        doubled = any(
            count >= 2 * max(before.get(key, 0), MIN_CLASS_ROWS / 2)
            for key, count in class_rows.items()
        )
        first = (
            FIRST_ROWS if min(class_rows.values(), default=0) >= MIN_CLASS_ROWS else PATIENT_ROWS
        )
        if rows < first or not (doubled or rows - sum(before.values()) >= _MAX_ROWS_BETWEEN):
            return
        self._looked_at = class_rows
        found = {
            leak.field: f"the field {leak.field!r} is a likely leak of the label ({leak.reason}): "
            "unless it is known at prediction time, learn afresh with --ignore"
            for leak in find_leaks(learner.sample())[:_SHOWN]
        }
        for field in sorted(found.keys() - self._fields):
            logger.warning(found[field])
        self._fields, self.warnings = set(found), list(found.values())
