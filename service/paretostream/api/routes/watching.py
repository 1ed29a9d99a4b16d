"""The routes that say how the service and its champion are doing."""

from collections.abc import Callable

import msgspec
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from paretostream.api import openapi
from paretostream.api.metrics import Metrics
from paretostream.api.predictor import Predictor
from paretostream.api.responses import JSON, json_response
from paretostream.api.status import Status
from paretostream.model.explain.description import Description, as_text, describe
from paretostream.serving.source import ChampionSource
from paretostream.trainer.reporting.report import HistoryRow


class CsvResponse(Response):
    media_type = "text/csv"


class MetricsResponse(Response):
    media_type = CONTENT_TYPE_PLAIN_0_0_4


def router(
    source: ChampionSource,
    predictor: Predictor,
    current_status: Callable[[], Status],
    collector: Metrics,
) -> APIRouter:
    routes = APIRouter(tags=["Watching"])
    no_model = openapi.refusals(503)

    @routes.get("/status", responses={200: openapi.content(Status)})
    async def status() -> Response:
        """Counts, detection rates, the log's health, warnings and the active settings."""
        return json_response(current_status())

    @routes.get("/model", responses=no_model)
    async def model() -> Response:
        """The champion as a model file, for `predict`, `explain`, `export` and `serve --model`."""
        from paretostream.model.file import dumps  # It loads numba, which start-up does without.

        return Response(dumps(predictor.champion()), media_type=JSON)

    # Not async: FastAPI then works these out in a thread, while predictions go on.
    @routes.get("/model/explanation", responses={200: openapi.content(Description)} | no_model)
    def explanation() -> Response:
        """The champion in readable form: its fields by importance, and what each class bids."""
        return json_response(describe(predictor.champion()))

    @routes.get("/model/explanation.txt", response_class=PlainTextResponse, responses=no_model)
    def explanation_as_text() -> str:
        """The same, as `explain` prints it."""
        return as_text(describe(predictor.champion())) + "\n"

    @routes.get("/history", response_class=CsvResponse)
    async def history() -> Response:
        """Archive sizes and detection rates by generation, as CSV."""
        rows = [HistoryRow.__struct_fields__, *map(msgspec.structs.astuple, source.history())]
        lines = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
        return CsvResponse("\n".join(lines) + "\n")

    @routes.get("/metrics", response_class=MetricsResponse)
    async def metrics() -> Response:
        """Prometheus' text format."""
        return MetricsResponse(collector.exposition())

    @routes.get("/v2/health/live", include_in_schema=False)
    @routes.get("/health/live", openapi_extra={"security": []})
    async def live() -> dict[str, bool]:
        """The process works."""
        return {"live": True}

    @routes.get("/v2/health/ready", include_in_schema=False)
    @routes.get("/health/ready", responses=no_model, openapi_extra={"security": []})
    async def ready() -> dict[str, bool]:
        """A model can answer."""
        predictor.champion()
        return {"ready": True}

    return routes
