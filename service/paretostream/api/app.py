"""Builds the app around a source of champions."""

from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from paretostream.api import openapi
from paretostream.api.access import Access
from paretostream.api.bodies import Bodies
from paretostream.api.gate import Gate
from paretostream.api.metrics import Metrics
from paretostream.api.predictor import Predictor
from paretostream.api.responses import EXPECTED_ERRORS, error_response
from paretostream.api.routes import feeding, inference, page, predicting, watching
from paretostream.api.status import current_status
from paretostream.log.base import Writer
from paretostream.serving.source import ChampionSource


def create_app(
    source: ChampionSource, writer: Writer | None, access: Access, settings: dict[str, Any]
) -> ASGIApp:
    """`writer` is the embedded log's, if there is one. /status shows `settings` as they are."""
    predictor, bodies = Predictor(source), Bodies()
    status = partial(current_status, source, predictor, settings)
    metrics = Metrics(status)
    predict = predicting.predict_endpoint(predictor, bodies)
    app = FastAPIOffline(
        title="paretostream",
        version=version("paretostream"),
        description=openapi.DESCRIPTION,
        responses=openapi.refusals(401, 403),
        exception_handlers=dict.fromkeys(EXPECTED_ERRORS, error_response),
        redoc_url=None,
    )
    app.include_router(predicting.router(predict))
    app.include_router(feeding.router(feeding.Feeder(source, writer, bodies)))
    app.include_router(watching.router(source, predictor, status, metrics))
    app.include_router(inference.router(predictor, bodies, app.version))
    app.include_router(page.router())
    openapi.add_components(app, token=bool(access.token))
    return Gate(app, access, metrics, predict)
