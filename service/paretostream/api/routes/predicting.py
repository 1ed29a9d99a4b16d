"""POST /predict."""

from functools import partial

import msgspec
from fastapi import APIRouter, Request, Response

from paretostream.api import openapi
from paretostream.api.bodies import Bodies, read_records
from paretostream.api.gate import Endpoint
from paretostream.api.openapi import Answers
from paretostream.api.predictor import Predictor
from paretostream.api.responses import JSON
from paretostream.errors import UserError
from paretostream.model.answers import answers

MAX_EXPLAINED_RECORDS = 1000
FLAGS = {"true": True, "1": True, "false": False, "0": False}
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
    def answer(explain: bool, body: bytes) -> bytes:
        parsed = read_records(body)
        model = predictor.champion()
        if explain and len(parsed.records) > MAX_EXPLAINED_RECORDS:
            raise UserError(f"explain takes at most {MAX_EXPLAINED_RECORDS:,} records a request")
        batch = predictor.read(model, parsed)
        return msgspec.json.encode(Answers(answers(model, batch), model.version))

    async def predict(request: Request) -> Response:
        """Classify a record, an array of records or JSON lines with the current champion."""
        work = partial(answer, _wants_explanation(request))
        return Response(await bodies.process(request, work), media_type=JSON)

    return predict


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
