"""SASL and TLS, through a loopback gateway that adds them to the mock broker."""

import logging
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import closing, suppress

import pytest

from paretostream.log.address import LogAddress
from paretostream.log.base import LogError
from paretostream.log.options import parse_options
from tests.support.kafka import drain, wait_until
from tests.support.tools import require_tool

SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 17, 18, 36
AUTHENTICATION_FAILED = 58
PASSWORD = "correct-horse"


def receive(stream):
    (size,) = struct.unpack(">i", stream.read(4))
    return stream.read(size)


def framed(payload):
    return struct.pack(">i", len(payload)) + payload


def text(value):
    return struct.pack(">h", len(value)) + value


class Gateway(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError, struct.error),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(self.server.broker) as self.broker,
        ):
            requests, self.responses = client.makefile("rb"), self.broker.makefile("rb")
            self.authenticated = False
            while response := self.answer(receive(requests)):
                client.sendall(framed(response))

    def answer(self, request):
        (key,), correlation = struct.unpack(">h", request[:2]), request[4:8]
        if key == SASL_HANDSHAKE:
            return correlation + struct.pack(">hi", 0, 1) + text(b"PLAIN")
        if key == SASL_AUTHENTICATE:
            password = request.rpartition(b"\0")[2]
            self.authenticated = password == PASSWORD.encode()
            error = struct.pack(">h", 0 if self.authenticated else AUTHENTICATION_FAILED)
            return correlation + error + text(b"invalid password " + password) + bytes(12)
        if key != API_VERSIONS and not self.authenticated:
            return None
        self.broker.sendall(framed(request))
        response = receive(self.responses)
        if key == API_VERSIONS:
            (count,) = struct.unpack(">i", response[6:10])
            added = struct.pack(">i6h", count + 2, SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 1)
            return response[:6] + added + response[10:]
        return response


@pytest.fixture
def secured(mock_broker, tmp_path):
    """Opens a log with the right options, except for those given."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    command = [require_tool("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gateway)
    server.daemon_threads = True
    server.broker = "127.0.0.1", int(mock_broker.bootstrap.rpartition(":")[2])
    server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.tls.load_cert_chain(certificate, key)
    port = server.server_address[1]
    mock_broker.advertise(port)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    right = {
        "api_version": "2.3",
        "security_protocol": "SASL_SSL",
        "ssl_cafile": certificate,
        "sasl_mechanism": "PLAIN",
        "sasl_plain_username": "me",
        "sasl_plain_password": PASSWORD,
    }

    def open_log(**changed):
        pairs = [f"{name}={value}" for name, value in (right | changed).items() if value]
        return LogAddress(f"127.0.0.1:{port}", parse_options(pairs)).open()

    yield open_log
    server.shutdown()
    server.server_close()


def test_sasl_over_tls_carries_messages_and_logs_no_password(secured, caplog):
    caplog.set_level(logging.DEBUG)
    log = secured()

    with closing(log.writer()) as writer, closing(log.reader("rows", None)) as reader:
        writer.send("rows", [b"a"])
        writer.flush()
        assert drain(reader, 1)[0].value == b"a"
    assert PASSWORD not in caplog.text


def test_a_wrong_password_is_named_as_the_cause_and_never_shown(secured):
    log = secured(sasl_plain_password="hunter2", bootstrap_timeout_ms=1000)

    with closing(log.reader("rows", None)) as reader:
        wait_until(lambda: "SaslAuthenticationFailed" in reader.health().message)
        health = reader.health()
    with pytest.raises(LogError, match="SaslAuthenticationFailed") as refusal:
        log.writer().send("rows", [b"a"])

    assert health.state != "ok"
    assert "hunter2" not in health.message + str(refusal.value)


@pytest.mark.parametrize(
    ("authority", "cause"), [(None, "CERTIFICATE_VERIFY_FAILED"), ("absent.pem", "No such file")]
)
def test_a_broker_that_cannot_be_verified_is_refused_with_the_cause(secured, authority, cause):
    log = secured(ssl_cafile=authority, bootstrap_timeout_ms=1000)

    with closing(log.reader("rows", None)) as reader:
        wait_until(lambda: cause in reader.health().message, 20)
        assert reader.health().state != "ok"
