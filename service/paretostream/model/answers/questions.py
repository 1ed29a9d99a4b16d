"""JSON records as rows for a model to answer, and the records that it cannot."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from paretostream.records.decode import Decoded, from_parsed
from paretostream.records.display import listed
from paretostream.records.flatten import flatten
from paretostream.records.messages import Parsed, Record
from paretostream.records.schema import Schema

if TYPE_CHECKING:
    from paretostream.model.model import Model


class _Names(Struct, frozen=True):
    schema: Schema
    known_fields: frozenset[str]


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


@lru_cache(maxsize=2)
def _names(model: "Model") -> _Names:
    return _Names(structs.replace(model.schema, where=()), frozenset(model.known_fields))


def _dotted_names(record: Record) -> Record:
    try:
        return flatten(record)
    except ValueError:
        return {}
