"""paretostream demo"""

import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from paretostream.cli.options import with_option_groups
from paretostream.cli.serving import Listener, serve_trainer
from paretostream.log.address import EMBEDDED_TOPIC, LogAddress
from paretostream.log.base import LogError, Writer
from paretostream.serving.source import ChampionSource
from paretostream.trainer.config import TrainerConfig

logger = logging.getLogger(__name__)


@with_option_groups
def demo(
    listener: Listener,
    state_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the state here, to go on from it later.")
    ] = None,
    rate: Annotated[float, Option(metavar="ROWS", min=1, help="Rows a second.")] = 1000,
) -> None:
    """Learn the bundled Shuttle data while serving it, with no broker and no network."""
    listener.check()
    with ExitStack() as stack:
        if state_dir is None:
            state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory("-paretostream")))
        config = TrainerConfig(state_dir=state_dir, address=LogAddress(state_dir=state_dir))
        serve_trainer(config, listener, partial(_replaying, rate=rate))


@contextmanager
def _replaying(source: ChampionSource, writer: Writer, rate: float) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_replay, args=(source, writer, rate, stop), name="replay")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _replay(source: ChampionSource, writer: Writer, rate: float, stop: threading.Event) -> None:
    from paretostream_producer.sending import send_bundled_shuttle

    # The rows would otherwise all be waiting when the kernels have compiled, with nothing to watch.
    while source.report.state == "starting":
        if stop.wait(0.05):
            return
    try:
        send_bundled_shuttle(writer, EMBEDDED_TOPIC, rate, stop)
    except LogError as error:
        logger.error("the replay stopped: %s", error)
    else:
        if not stop.is_set():
            logger.info("all of Shuttle has been sent; serving until Ctrl-C")
