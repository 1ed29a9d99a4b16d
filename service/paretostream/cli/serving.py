"""What `serve` and `demo` share: a source of champions behind the HTTP server."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from paretostream.errors import UserError
from paretostream.log.base import Writer
from paretostream.serving.source import ChampionSource
from paretostream.trainer.config import TrainerConfig
from paretostream.trainer.process import prepare_process

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listener:
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1"
    port: Annotated[int, Option(metavar="N", min=1, max=65535, help="The HTTP port.")] = 8000
    token: Annotated[
        str | None, Option(help="Require this bearer token, except on the health routes.")
    ] = None
    token_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the token from this file.")
    ] = None
    no_token: Annotated[
        bool, Option("--no-token", help="Listen beyond loopback without a token.")
    ] = False
    allowed_hosts: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Host names to answer to: globs, comma separated."),
    ] = None

    def check(self) -> None:
        from paretostream.api.access import check_exposure

        check_exposure(self.host, self._token(), self.no_token)

    def serve(self, source: ChampionSource, writer: Writer | None, shown: dict[str, Any]) -> None:
        """Returns on SIGTERM or Ctrl-C."""
        from paretostream.api.access import Access
        from paretostream.api.app import create_app
        from paretostream.api.server import run

        hosts = (name.strip() for names in self.allowed_hosts or () for name in names.split(","))
        app = create_app(source, writer, Access(self._token(), tuple(filter(None, hosts))), shown)
        run(app, self.host, self.port)

    def _token(self) -> str | None:
        if self.token_file is not None and self.token is not None:
            raise UserError("give --token or --token-file, not both")
        token = self.token if self.token_file is None else self.token_file.read_text()
        if token is None:
            return None
        # A secret often ends in a line break, which no header can carry.
        if not (token := token.strip()):
            raise UserError("the token is empty")
        return token


@contextmanager
def started(source: ChampionSource) -> Iterator[ChampionSource]:
    prepare_process()
    # Until the server installs its own handler, SIGTERM must still unwind this block.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    source.start()
    try:
        yield source
    finally:
        source.stop()


def serve_trainer(
    config: TrainerConfig,
    listener: Listener,
    feeding: Callable[[ChampionSource, Writer], AbstractContextManager[None]] | None = None,
) -> None:
    """`feeding` is entered with the embedded log's writer for as long as the server runs."""
    from paretostream.serving.supervisor import Supervisor

    shown = {
        "log": config.address.describe(),
        "state_dir": str(config.state_dir),
        "models_topic": config.models_topic,
        "dead_letter_topic": config.dead_letter_topic,
    }
    with started(Supervisor(config)) as source, ExitStack() as stack:
        writer = None
        if not config.address.kafka:
            writer = stack.enter_context(closing(config.address.open().writer()))
            if feeding is not None:
                stack.enter_context(feeding(source, writer))
        logger.info("log: %s; state: %s", shown["log"], config.state_dir)
        listener.serve(source, writer, shown)
