import socket
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from paretostream.api import bodies
from paretostream.api.protocol import MAX_HEADER_BYTES
from paretostream.records.limits import MAX_MESSAGE_BYTES


def exchange(client, request):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as connection:
        connection.sendall(request)
        return connection.recv(4096)


@pytest.mark.parametrize("route", ["/predict", "/learn", "/v2/models/paretostream/infer"])
def test_body_declared_too_large_is_refused_before_any_of_it_is_sent(client, route):
    head = f"POST {route} HTTP/1.1\r\nContent-Length: {MAX_MESSAGE_BYTES + 1}\r\n\r\n"
    assert exchange(client, head.encode()).startswith(b"HTTP/1.1 413")


def test_many_oversized_bodies_of_unknown_length_are_refused_in_bounded_memory(client):
    def upload(_):
        return client.post("/learn", content=iter([chunk] * (2 * MAX_MESSAGE_BYTES // len(chunk))))

    chunk, uploads = b" " * 65_536, 16
    tracemalloc.start()
    try:
        with ThreadPoolExecutor(uploads) as pool:
            responses = list(pool.map(upload, range(uploads)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert {response.status_code for response in responses} == {413}
    assert "16 MiB" in responses[0].json()["error"]
    assert peak < (bodies.LARGE_BODIES_AT_ONCE + 3) * MAX_MESSAGE_BYTES


def test_stalled_upload_gives_up_its_turn(client, monkeypatch):
    monkeypatch.setattr(bodies, "UPLOAD_SECONDS", 0.01)
    head = b"POST /learn HTTP/1.1\r\nContent-Length: 999999\r\n\r\n"
    request = head + b" " * (bodies.SMALL_BODY_BYTES + 1)
    for _ in range(bodies.LARGE_BODIES_AT_ONCE + 1):
        assert exchange(client, request).startswith(b"HTTP/1.1 408")


def test_headers_without_end_are_refused(client):
    request = b"GET /status HTTP/1.1\r\nX-Filler: " + b"x" * MAX_HEADER_BYTES
    assert b"headers are larger" in exchange(client, request)


def test_compressed_body_is_refused_by_name(client):
    response = client.post("/predict", content=b"\x1f\x8b", headers={"content-encoding": "gzip"})
    assert response.status_code == 415
    assert "Content-Encoding" in response.json()["error"]


def test_body_is_read_when_the_client_offers_http2_as_javas_does(client):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AA"}
    for _ in range(2):
        assert client.post("/predict", json={"amount": 1}, headers=offer).status_code == 200
