"""What every request passes first: the access checks, the clock, and a short cut to /predict."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus
from time import perf_counter

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paretostream.api.access import Access
from paretostream.api.metrics import Metrics
from paretostream.api.responses import EXPECTED_ERRORS, error_response

Endpoint = Callable[[Request], Awaitable[Response]]

NO_SNIFFING = (b"x-content-type-options", b"nosniff")


class Gate:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics, predict: Endpoint) -> None:
        self._app = app
        self._access = access
        self._metrics = metrics
        self._predict = predict

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, route = perf_counter(), int(HTTPStatus.INTERNAL_SERVER_ERROR), "other"

        def note_status(message: Message) -> Awaitable[None]:
            nonlocal status
            if "status" in message:
                status = int(message["status"])
                message["headers"] = [*message["headers"], NO_SNIFFING]
            return send(message)

        app = self._app
        try:
            self._access.check(scope["path"], dict(scope["headers"]))
            # FastAPI's routing and dependency solving would cost more than the prediction itself.
            if scope["path"] == "/predict" and scope["method"] == "POST":
                route = "/predict"
                app = await self._predict(Request(scope, receive))
        except EXPECTED_ERRORS as error:
            app = await error_response(Request(scope), error)
        try:
            await app(scope, receive, note_status)
        finally:
            # The route's pattern, never the client's path, which could make series without end.
            route = getattr(scope.get("route"), "path", route)
            self._metrics.latency(route, status).observe(perf_counter() - started)
