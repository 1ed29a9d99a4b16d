"""A model's answers to JSON records, as /predict and the scoring worker give them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import TYPE_CHECKING, Any

from msgspec import Struct, defstruct, structs

from paretostream.model.reasons import Explanation, explain_rows
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.decode import Decoded, from_parsed
from paretostream.records.flatten import flatten
from paretostream.records.header import listed
from paretostream.records.messages import Parsed, Record
from paretostream.records.schema import Schema

if TYPE_CHECKING:
    from paretostream.model.model import Model


class Answer(Struct, omit_defaults=True, gc=False):
    """`scores` treat the classes as equally likely; `probabilities` follow their frequencies."""

    label: Label
    scores: dict[str, float]
    probabilities: dict[str, float]
    explanation: Explanation | None = None


class _Names(Struct, frozen=True):
    schema: Schema
    known_fields: frozenset[str]
    by_class: Callable[..., Any]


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
    return f"no known field: the model knows {listed(model.known_fields)}"


def answers(model: "Model", batch: Batch, *, explain: bool = False) -> list[Answer]:
    """For msgspec to encode: what becomes an object of scores need not be a dict."""
    winners, scores, probabilities, _ = model.predict(batch)
    by_class = _names(model).by_class
    return list(
        map(
            Answer,
            map(model.classes.__getitem__, winners.tolist()),
            map(by_class, *scores.T.tolist()),
            map(by_class, *probabilities.T.tolist()),
            explain_rows(model, batch) if explain else repeat(None),
        )
    )


@lru_cache(maxsize=2)
def _names(model: "Model") -> _Names:
    return _Names(
        structs.replace(model.schema, where=()),
        frozenset(model.known_fields),
        _object_maker(tuple(map(class_key, model.classes))),
    )


@lru_cache(maxsize=2)
def _object_maker(keys: tuple[str, ...]) -> Callable[..., Any]:
    """A struct is built several times faster than a dict, but its keys cannot need escaping."""
    names = {f"class_{index}": key for index, key in enumerate(keys)}
    try:
        return defstruct("ByClass", list(names), rename=names, gc=False)
    except ValueError:
        return lambda *values: dict(zip(keys, values, strict=True))


def _dotted_names(record: Record) -> Record:
    try:
        return flatten(record)
    except ValueError:
        return {}
