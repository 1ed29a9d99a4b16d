"""The limits on classes and fields, for rows that can be read ahead of their learner."""

from collections.abc import Iterable, Iterator

from paretostream.errors import UserError
from paretostream.records.batch import Batch, class_key
from paretostream.records.limits import MAX_CLASSES, MAX_FIELDS, TOO_MANY_CLASSES, TOO_MANY_FIELDS

_MAX_HELD_CELLS = 1 << 22


class PastLimit(UserError):
    """The rows have too many classes or fields."""


def within_limits(batches: Iterable[Batch], taps: int) -> Iterator[Batch]:
    """The same labelled batches, held back while each brings new classes or fields.

    A learner rebuilds its state for every new one, and would take long to grow to a limit.
    """
    classes: set[str] = set()
    fields: set[str] = set()
    held: list[Batch] = []
    for batch in batches:
        known = len(classes), len(fields)
        classes.update(map(class_key, batch.classes))
        fields.update(batch.fields)
        if len(classes) > MAX_CLASSES:
            raise PastLimit(TOO_MANY_CLASSES)
        if len(fields) * taps > MAX_FIELDS:
            raise PastLimit(TOO_MANY_FIELDS)
        held.append(batch)
        settled = known == (len(classes), len(fields))
        if settled or sum(each.cells.size + len(each) for each in held) > _MAX_HELD_CELLS:
            yield from held
            held = []
    yield from held
