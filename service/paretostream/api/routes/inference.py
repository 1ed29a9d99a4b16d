"""The Open Inference Protocol, version 2, over REST."""

from http import HTTPStatus
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Path, Request, Response

from paretostream.api import openapi
from paretostream.api.bodies import Bodies
from paretostream.api.predictor import Predictor
from paretostream.api.responses import json_response
from paretostream.api.tensors import InferenceRequest, output_types, outputs, read_request

if TYPE_CHECKING:
    from paretostream.model.model import Model

NAME = "paretostream"
MODEL_PATHS = ("/models/{name}", "/models/{name}/versions/{version}")
EXAMPLE = {
    "inputs": [
        {"name": name, "shape": [1], "datatype": "FP64", "data": [value]}
        for name, value in openapi.SHUTTLE_RECORD.items()
    ]
}
Name = Annotated[str, Path(examples=[NAME])]
JsonLength = Annotated[int | None, Header(alias="Inference-Header-Content-Length", ge=0)]


def router(predictor: Predictor, bodies: Bodies, release: str) -> APIRouter:
    routes = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])

    def champion(name: str, version: str | None) -> "Model":
        if name != NAME:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"the only model is named {NAME}")
        model = predictor.champion()
        if version not in (None, model.version):
            raise HTTPException(HTTPStatus.NOT_FOUND, f"the only version now is {model.version}")
        return model

    @routes.get("/", include_in_schema=False)
    @routes.get("")
    async def server_metadata() -> dict[str, Any]:
        return {"name": NAME, "version": release, "extensions": []}

    async def model_metadata(name: Name, request: Request) -> dict[str, Any]:
        """Inputs are optional and may have any datatype; text that is a number reads as one."""
        return _metadata(champion(name, request.path_params.get("version")))

    async def model_ready(name: Name, request: Request) -> dict[str, Any]:
        champion(name, request.path_params.get("version"))
        return {"name": NAME, "ready": True}

    async def infer(name: Name, request: Request, json_length: JsonLength = None) -> Response:
        """Classify records, given as one input tensor for each field."""

        def answer(body: bytes) -> Response:
            model = champion(name, request.path_params.get("version"))
            asked, parsed = read_request(body, json_length)
            tensors = outputs(model, predictor.read(model, parsed), asked)
            head = {"model_name": NAME, "model_version": model.version}
            echo = {} if asked.id is None else {"id": asked.id}
            return json_response(head | echo | {"outputs": tensors})

        return await bodies.process(request, answer)

    body = {"requestBody": {"required": True, **openapi.content(InferenceRequest, EXAMPLE)}}
    for path in MODEL_PATHS:
        shown = path == MODEL_PATHS[0]
        absent = openapi.refusals(404, 422, 503)
        routes.get(path, responses=absent, include_in_schema=shown)(model_metadata)
        routes.get(f"{path}/ready", responses=absent, include_in_schema=shown)(model_ready)
        routes.post(
            f"{path}/infer",
            responses=absent | openapi.refusals(400, 413),
            openapi_extra=body,
            include_in_schema=shown,
        )(infer)
    return routes


def _metadata(model: "Model") -> dict[str, Any]:
    return {
        "name": NAME,
        "versions": [model.version],
        "platform": NAME,
        "inputs": [{"name": n, "datatype": "BYTES", "shape": [-1]} for n in model.known_fields],
        "outputs": list(output_types(model, rows=-1).values()),
    }
