"""POST /predict."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import partial

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.responses import Content, StreamingResponse

from paretostream.api import openapi
from paretostream.api.bodies import Bodies
from paretostream.api.gate import Endpoint
from paretostream.api.openapi import Answers
from paretostream.api.predictor import Predictor
from paretostream.api.responses import JSON
from paretostream.api.slices import read_slices
from paretostream.errors import UserError

MAX_EXPLAINED_RECORDS = 1000
SCORES_AT_ONCE = 16_384
OPENING = b'{"predictions":['
FLAGS = {"": True, "true": True, "1": True, "false": False, "0": False}
EXPLAIN = {
    "name": "explain",
    "in": "query",
    "schema": {"type": "boolean", "default": False},
    "description": "Add the winning symbiont, the runner-up and the values that they read.",
}
EXAMPLE = {
    "predictions": [
        {
            "label": "fraud",
            "scores": {"ok": 0.1, "fraud": 0.9},
            "probabilities": {"ok": 0.991, "fraud": 0.009},
        }
    ],
    "model_version": "5f1d0c7e9a3b2c48",
}


def predict_endpoint(predictor: Predictor, bodies: Bodies) -> Endpoint:
    def answer(explain: bool, body: bytes) -> Response:
        model = predictor.champion()
        # This loads numba, which the server does without until it has a model.
        from paretostream.model.answers.writing import json_items

        batches = [predictor.read(model, parsed) for parsed in read_slices(body)]
        rows, at_once = sum(map(len, batches)), SCORES_AT_ONCE // len(model.classes)
        if explain and rows > MAX_EXPLAINED_RECORDS:
            raise UserError(f"explain takes at most {MAX_EXPLAINED_RECORDS:,} records a request")
        if explain or rows <= at_once:
            items = b"".join([json_items(model, batch, explain=explain) for batch in batches])
            return Response(OPENING + items[1:] + _closing(model.version), media_type=JSON)
        parts = (json_items(model, part) for batch in batches for part in batch.slices(at_once))
        return StreamingResponse(_in_chunks(parts, model.version), media_type=JSON)

    async def predict(request: Request) -> Response:
        """Classify a record, an array of records or JSON lines with the current champion."""
        explain = _wants_explanation(request)
        return await bodies.process(request, partial(answer, explain), slow=explain)

    return predict


async def _in_chunks(parts: Iterator[memoryview], version: str) -> AsyncIterator[Content]:
    """Answers can be many times the size of their records, so they are made as they are sent."""
    yield OPENING + next(parts)[1:]
    for part in parts:
        await asyncio.sleep(0)  # Other requests get their turn.
        yield part
    yield _closing(version)


def _closing(version: str) -> bytes:
    return b'],"model_version":%b}' % msgspec.json.encode(version)


def router(predict: Endpoint) -> APIRouter:
    routes = APIRouter(tags=["Predicting"])
    routes.post(
        "/predict",
        responses={200: openapi.content(Answers, EXAMPLE)} | openapi.refusals(400, 413, 422, 503),
        openapi_extra=openapi.records_body(openapi.SHUTTLE_RECORD) | {"parameters": [EXPLAIN]},
    )(predict)
    return routes


def _wants_explanation(request: Request) -> bool:
    if not request.scope["query_string"]:
        return False
    flag = FLAGS.get(request.query_params.get("explain", "false").lower())
    if flag is None:
        raise UserError("explain must be true or false")
    return flag
