"""Warns of fields that give the label away, in the rows that the learner holds."""

import logging

from paretostream.records.inspection.leaks import MIN_CLASS_ROWS, PATIENT_ROWS, find_leaks
from paretostream.sbb.learner import Learner

logger = logging.getLogger(__name__)

TWO_CLASS_ROWS, MANY_CLASS_ROWS = 500, 2000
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
        due = doubled or rows - sum(before.values()) >= _MAX_ROWS_BETWEEN
        if not due or rows < _rows_needed(class_rows):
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


def _rows_needed(class_rows: dict[str, int]) -> int:
    """An honest field may well part the common classes, so rare ones get time to show."""
    if min(class_rows.values()) < MIN_CLASS_ROWS:
        return PATIENT_ROWS
    return TWO_CLASS_ROWS if len(class_rows) <= 2 else MANY_CLASS_ROWS
