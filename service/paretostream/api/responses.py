"""JSON answers, and the one place where an error becomes a response."""

from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from paretostream.errors import UserError
from paretostream.log.base import BacklogFull, LogError, OutOfTurn

JSON = "application/json"
RETRY_SOON = {"Retry-After": "1"}
EXPECTED_ERRORS = (HTTPException, RequestValidationError, UserError, ClientDisconnect)


def json_response(
    content: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(msgspec.json.encode(content), status, headers, JSON)


async def error_response(request: Request, error: Exception) -> Response:
    """Every refusal has the same shape, which is also the Open Inference Protocol's."""
    status, message, headers = _describe(request, error)
    return json_response({"error": message}, status, headers)


def _describe(request: Request, error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    match error:
        case HTTPException(status_code=404, detail=HTTPStatus.NOT_FOUND.phrase):
            return HTTPStatus.NOT_FOUND, "no such route: /docs lists them", None
        case HTTPException(status_code=405, headers={"Allow": allowed}):
            message = f"this route takes {allowed}, not {request.method}"
            return HTTPStatus.METHOD_NOT_ALLOWED, message, error.headers
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case RequestValidationError():
            first = error.errors()[0]
            return HTTPStatus.UNPROCESSABLE_ENTITY, f"{first['loc'][-1]}: {first['msg']}", None
        case BacklogFull():
            return HTTPStatus.TOO_MANY_REQUESTS, str(error), RETRY_SOON
        case OutOfTurn():
            return HTTPStatus.CONFLICT, str(error), None
        case LogError():
            return HTTPStatus.SERVICE_UNAVAILABLE, str(error), RETRY_SOON
        case ClientDisconnect():
            return HTTPStatus.BAD_REQUEST, "the body ended early", None
        case _:
            return HTTPStatus.UNPROCESSABLE_ENTITY, str(error), None
