"""Runs an app until it is told to stop."""

import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from paretostream.api.protocol import Protocol
from paretostream.errors import UserError

# Leaves the trainer most of the five seconds in which SIGTERM must end the service.
DRAIN_SECONDS = 1
# Longer than the idle timeout of common clients and load balancers, so that they close first.
KEEP_ALIVE_SECONDS = 75


def run(app: ASGIApp, host: str, port: int) -> None:
    """Serve until SIGINT or SIGTERM, then return."""
    server = uvicorn.Server(configure(app))
    # After shutting down, uvicorn sends the signal again, to the handler that it found.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with listen(host, port) as listener:
        server.run([listener])


def configure(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Protocol,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )


def listen(host: str, port: int) -> socket.socket:
    """uvicorn would log its own failure to bind, and exit without naming the option."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server((address[0], port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(f"cannot listen on --host {host} --port {port}: {error}") from None
