"""A model's answers to JSON records, as /predict and the scoring worker give them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.decode import Decoded, from_parsed
from paretostream.records.flatten import flatten
from paretostream.records.messages import Parsed, Record
from paretostream.records.schema import Schema

if TYPE_CHECKING:
    from paretostream.model.model import Model

NAMES_SHOWN = 8


class Answer(Struct, omit_defaults=True, gc=False):
    """`scores` treat the classes as equally likely; `probabilities` follow their frequencies."""

    label: Label
    scores: dict[str, float]
    probabilities: dict[str, float]
    explanation: Any = None


class _Names(Struct, frozen=True):
    schema: Schema
    known_fields: frozenset[str]
    class_keys: list[str]


def read(model: "Model", parsed: Parsed) -> Decoded:
    """Only the fields that the model reads. `--where` chose what was learned, and is left out."""
    return from_parsed(parsed, _names(model).schema, labelled=False, only=model.fields)


def unknown_rows(model: "Model", records: Sequence[Record]) -> list[int]:
    """The records without any field that the model knows. An answer would only mislead."""
    known = _names(model).known_fields
    if not known or not any(map(known.isdisjoint, records)):
        return []
    return [
        row
        for row, record in enumerate(records)
        if known.isdisjoint(record) and known.isdisjoint(_dotted_names(record))
    ]


def unknown_reason(model: "Model") -> str:
    return f"no known field: the model knows {some_names(model.known_fields)}"


def answers(model: "Model", batch: Batch) -> list[Answer]:
    winners, scores, probabilities, _ = model.predict(batch)
    keys = repeat(_names(model).class_keys)
    return list(
        map(
            Answer,
            map(model.classes.__getitem__, winners.tolist()),
            map(dict, map(zip, keys, scores.tolist())),
            map(dict, map(zip, keys, probabilities.tolist())),
        )
    )


def some_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:NAMES_SHOWN])) + more


@lru_cache(maxsize=2)
def _names(model: "Model") -> _Names:
    return _Names(
        structs.replace(model.schema, where=()),
        frozenset(model.known_fields),
        [class_key(label) for label in model.classes],
    )


def _dotted_names(record: Record) -> Record:
    try:
        return flatten(record)
    except ValueError:
        return {}
