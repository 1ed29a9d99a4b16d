"""Describes routes whose bodies msgspec reads and writes, which FastAPI cannot see into."""

from typing import Any

import msgspec
from fastapi import FastAPI
from msgspec import Struct

from paretostream.api.receipts import Receipt
from paretostream.api.responses import JSON
from paretostream.api.status import Status
from paretostream.api.tensors import InferenceRequest
from paretostream.model.explain.description import Description
from paretostream.model.explain.reasons import Explanation
from paretostream.records.batch import Label
from paretostream.records.limits import MAX_MESSAGE_BYTES

Json = dict[str, Any]

DESCRIPTION = """\
Classifies records with the current champion, takes labelled rows, and reports on learning.

A record is a JSON object; nested objects flatten to dotted names. Bodies are read as JSON whatever
their content type. With `--token`, send `Authorization: Bearer TOKEN` to all but the health routes.
"""
REFUSALS = {
    400: "The body is not JSON, or holds no record.",
    401: "The token is missing or wrong.",
    403: "The Host is not allowed, or the request comes from a page of another origin.",
    404: "No such model or version.",
    409: "The service was not started for this, or a replay's rows are out of turn.",
    413: f"The body is larger than {MAX_MESSAGE_BYTES >> 20} MiB.",
    422: "A record or parameter cannot be used.",
    429: "The embedded log's backlog is full. Nothing was stored; send it again later.",
    503: "No model can answer yet, or the disk took nothing. Try again later.",
}
SHUTTLE_RECORD = msgspec.json.decode(
    '{"time": 55, "a2": 0, "a3": 81, "a4": 0, "a5": -6, "a6": 11, "a7": 25, "a8": 88, "a9": 64}'
)


class Refusal(Struct):
    """One line that names the cause."""

    error: str


class Answer(Struct):
    """`scores` treat the classes as equally likely; `probabilities` follow their frequencies."""

    label: Label
    scores: dict[str, float]
    probabilities: dict[str, float]
    explanation: Explanation | None = None


class Answers(Struct):
    """One prediction for each record, in order."""

    predictions: list[Answer]
    model_version: str


_TYPES = (Answers, Description, InferenceRequest, Receipt, Refusal, Status)
_REFERENCES, _COMPONENTS = msgspec.json.schema_components(
    _TYPES, ref_template="#/components/schemas/{name}"
)
_SCHEMAS = dict(zip(_TYPES, _REFERENCES, strict=True))


def content(shape: type[Struct], example: object = None) -> Json:
    examples = {} if example is None else {"example": example}
    return {"content": {JSON: {"schema": _SCHEMAS[shape], **examples}}}


def refusals(*statuses: int) -> dict[int | str, Json]:
    return {status: {"description": REFUSALS[status], **content(Refusal)} for status in statuses}


def records_body(record: Json) -> Json:
    one = {"type": "object"}
    line = msgspec.json.encode(record).decode()
    forms = {
        JSON: {
            "schema": {"oneOf": [one, {"type": "array", "items": one}]},
            "examples": {"One record": {"value": record}, "An array": {"value": [record, record]}},
        },
        "application/x-ndjson": {"schema": {"type": "string"}, "example": f"{line}\n{line}\n"},
    }
    return {"requestBody": {"required": True, "content": forms}}


def add_components(app: FastAPI, token: bool) -> None:
    """Completes the document when it is first asked for, which keeps it out of start-up."""
    generate = app.openapi

    def openapi() -> Json:
        document = generate()
        components = document.setdefault("components", {})
        components.setdefault("schemas", {}).update(_COMPONENTS)
        if token:
            components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"token": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
