"""paretostream score"""

import gc
import logging
import signal
from threading import Event
from typing import Annotated

from typer import Option

from paretostream.cli.options import KafkaOption
from paretostream.errors import UserError

logger = logging.getLogger(__name__)

_STOP_SECONDS = 4


def score(
    kafka: Annotated[str, Option(metavar="HOST:PORT", help="Kafka bootstrap servers.")],
    models_topic: Annotated[str, Option(metavar="TOPIC", help="Where champions are published.")],
    source: Annotated[
        str,
        Option(
            "--input", envvar="PARETOSTREAM_INPUT", metavar="TOPIC", help="The records to score."
        ),
    ],
    target: Annotated[
        str,
        Option(
            "--output", envvar="PARETOSTREAM_OUTPUT", metavar="TOPIC", help="Where the answers go."
        ),
    ],
    group: Annotated[
        str | None,
        Option(metavar="NAME", help="The consumer group. [default: from the topics' names]"),
    ] = None,
    kafka_option: KafkaOption = None,
) -> None:
    """Score one topic into another with the latest champion. Start more to share the work."""
    from paretostream.log.address import LogAddress
    from paretostream.log.kafka.clients import Clients
    from paretostream.log.kafka.relay import Relay
    from paretostream.log.options import parse_options
    from paretostream.serving import scorer
    from paretostream.serving.replica import Replica
    from paretostream.trainer.process import prepare_process

    if len({models_topic, source, target}) < 3:
        raise UserError("--models-topic, --input and --output must be three different topics")
    options = parse_options(kafka_option or ())
    group = group or f"paretostream-score:{source}:{target}"
    relay = Relay(Clients(kafka, options), group, source, target)
    replica = Replica(LogAddress(kafka, options), models_topic)
    prepare_process()
    stop = _stop_on_signal()
    replica.start()
    logger.info("waiting for a champion on topic %r", models_topic)
    while (first := replica.model) is None:
        if stop.wait(0.05):
            return
    logger.info("scoring topic %r into %r in group %r", source, target, group)
    # Every message in flight is several objects, and collections would scan all of numba for them.
    gc.freeze()
    relay.run(lambda messages: scorer.score(replica.model or first, messages), stop)


def _stop_on_signal() -> Event:
    stop = Event()

    def handle(number: int, frame: object) -> None:
        stop.set()
        # A flush can hang in an outage. Ending there loses nothing: its offsets are not committed.
        signal.alarm(_STOP_SECONDS)

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop
