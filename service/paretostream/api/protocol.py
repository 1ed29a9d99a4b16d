"""uvicorn's fast HTTP protocol, with two gaps of its parser closed."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEADER_BYTES = 64 * 1024
HTTP2_OFFER = re.compile(rb"\A((?:[^\r\n]+\r\n)+?)upgrade: h2c\r\n", re.IGNORECASE)


class Protocol(HttpToolsProtocol):
    _in_body = False
    _header_bytes = 0

    def data_received(self, data: bytes) -> None:
        # Java's client offers HTTP/2 by default, and httptools would then drop the body.
        if not self._in_body and b"h2c" in data:
            data = HTTP2_OFFER.sub(rb"\1", data)
        self._header_bytes += len(data)
        super().data_received(data)
        # httptools would collect headers without end, before any token has been checked.
        if self._header_bytes > MAX_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"the headers are larger than {MAX_HEADER_BYTES >> 10} KiB")

    def on_headers_complete(self) -> None:
        self._in_body, self._header_bytes = True, 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_body = False
        super().on_message_complete()
