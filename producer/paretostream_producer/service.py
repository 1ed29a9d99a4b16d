"""A running service's embedded log, reached over HTTP, as a place to send a replay."""

from contextlib import suppress
from typing import Any

import httpx

from paretostream.log.address import EMBEDDED_TOPIC, held_out_topic
from paretostream.log.base import BacklogFull, LogError, Mark, OutOfTurn

_ROUTES = {EMBEDDED_TOPIC: "learn", held_out_topic(EMBEDDED_TOPIC): "test"}
_LOOPBACK = "localhost", "127.0.0.1", "::1"


class ServiceWriter:
    """The service stores each message together with its mark, so none can arrive twice."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            base = httpx.URL(url.rstrip("/").removesuffix("/learn"))
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise LogError("--url takes the service's address, such as http://127.0.0.1:8000")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise LogError("--token must be printable ASCII")
        self._shown = f"{base.scheme}://{base.netloc.decode()}"
        self._client = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=60,
            # Rows for this machine are no business of a proxy's.
            trust_env=base.host not in _LOOPBACK,
        )

    def progress(self, topic: str, replay: str) -> int:
        response = self._request("GET", f"replays/{replay}")
        try:
            return int(response.json()[_ROUTES[topic]])
        except (ValueError, LookupError, TypeError):
            raise LogError(f"{self._shown} does not answer as paretostream does") from None

    def append(self, topic: str, value: bytes, mark: Mark) -> None:
        headers = {"Content-Type": "application/x-ndjson", "Paretostream-Replay": str(mark)}
        self._request("POST", _ROUTES[topic], content=value, headers=headers)

    def flush(self) -> None:
        """Each message was durable when it got its 202."""

    def close(self) -> None:
        self._client.close()

    def _request(self, method: str, route: str, **content: Any) -> httpx.Response:
        try:
            response = self._client.request(method, route, **content)
        except httpx.HTTPError as error:
            raise LogError(f"no answer from {self._shown}: {error}") from None
        if response.is_success:
            return response
        reason = response.reason_phrase
        with suppress(ValueError, LookupError, TypeError):
            reason = response.json()["error"]
        kinds = {409: OutOfTurn, 429: BacklogFull} if method == "POST" else {}
        kind = kinds.get(response.status_code, LogError)
        raise kind(f"{self._shown} answered {response.status_code}: {reason}")
