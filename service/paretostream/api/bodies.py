"""Reads request bodies under one cap on memory, whatever their content type."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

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
        chunks = request.stream()
        body = bytearray()
        if await _read(chunks, body, SMALL_BODY_BYTES):
            return await asyncio.to_thread(work, bytes(body)) if slow else work(bytes(body))
        async with self._turns:
            whole = await _read_rest(chunks, body)
            return await asyncio.get_running_loop().run_in_executor(self._worker, work, whole)


def _check_headers(request: Request) -> None:
    for name, value in request.scope["headers"]:
        if name == b"content-length" and int(value) > MAX_MESSAGE_BYTES:
            raise _too_large()
        if name == b"content-encoding" and value != b"identity":
            raise HTTPException(
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the body without a Content-Encoding"
            )


async def _read(chunks: AsyncIterator[bytes], body: bytearray, limit: int) -> bool:
    """Add to the body until it ends (true) or passes the limit (false)."""
    async for chunk in chunks:
        body += chunk
        if len(body) > limit:
            return False
    return True


async def _read_rest(chunks: AsyncIterator[bytes], body: bytearray) -> bytes:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            if not await _read(chunks, body, MAX_MESSAGE_BYTES):
                raise _too_large()
    except TimeoutError:
        raise HTTPException(
            HTTPStatus.REQUEST_TIMEOUT, f"the body did not arrive within {UPLOAD_SECONDS} seconds"
        ) from None
    whole = bytes(body)
    body.clear()
    return whole


def _too_large() -> HTTPException:
    return HTTPException(
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
        f"the body is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB: send it in parts",
    )
