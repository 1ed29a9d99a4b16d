"""Reads request bodies under one cap on memory, whatever their content type."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from paretostream.records.limits import MAX_MESSAGE_BYTES

T = TypeVar("T")

SMALL_BODY_BYTES = 128 * 1024
LARGE_BODIES_AT_ONCE = 4
UPLOAD_SECONDS = 60


class Bodies:
    """A large body waits its turn unread, and is then worked on away from the event loop."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)
        # One thread, since parsed JSON is many times its text and the GIL allows no gain from more.
        self._worker = ThreadPoolExecutor(1, "large-bodies")

    async def process(self, request: Request, work: Callable[[bytes], T], slow: bool = False) -> T:
        """Work that is `slow`, such as waiting for a disk, leaves the event loop at any size."""
        _check_headers(request)
        body = bytearray()
        ended = await _read(request, body, SMALL_BODY_BYTES)
        if len(body) <= SMALL_BODY_BYTES:
            return await asyncio.to_thread(work, bytes(body)) if slow else work(bytes(body))
        async with self._turns:
            if not ended:
                await _read_rest(request, body)
            whole = bytes(body)
            body.clear()
            return await asyncio.get_running_loop().run_in_executor(self._worker, work, whole)


def _check_headers(request: Request) -> None:
    for name, value in request.scope["headers"]:
        if name == b"content-length" and int(value) > MAX_MESSAGE_BYTES:
            raise _too_large()
        if name == b"content-encoding" and value != b"identity":
            raise HTTPException(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the body without a Content-Encoding"
            )


async def _read(request: Request, body: bytearray, limit: int) -> bool:
    """Add to the body until it ends or passes the limit, and say whether it ended."""
    while len(body) <= limit:
        message = await request.receive()
        if message["type"] != "http.request":
            raise ClientDisconnect
        body += message["body"]
        if not message["more_body"]:
            return True
    return False


async def _read_rest(request: Request, body: bytearray) -> None:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            await _read(request, body, MAX_MESSAGE_BYTES)
    except TimeoutError:
        raise HTTPException(
            HTTPStatus.REQUEST_TIMEOUT, f"the body did not arrive within {UPLOAD_SECONDS} seconds"
        ) from None
    if len(body) > MAX_MESSAGE_BYTES:
        raise _too_large()


def _too_large() -> HTTPException:
    return HTTPException(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        f"the body is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB: send it in parts",
    )
