"""paretostream serve"""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from paretostream.cli.options import (
    Kafka,
    KafkaOption,
    LearnerOptions,
    SchemaOptions,
    Topic,
    with_option_groups,
)
from paretostream.cli.serve_options import TrainerOptions
from paretostream.cli.serving import Listener, serve_trainer, started
from paretostream.errors import UserError
from paretostream.trainer.config import option_name


@with_option_groups
def serve(
    listener: Listener,
    trainer: TrainerOptions,
    reading: SchemaOptions,
    learning: LearnerOptions,
    kafka: Kafka = None,
    topic: Topic = None,
    kafka_option: KafkaOption = None,
    models_topic: Annotated[
        str | None, Option(metavar="TOPIC", help="Where champions are published, or followed.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Serve this model, and learn nothing.")
    ] = None,
    replica: Annotated[
        bool, Option("--replica", help="Serve the champions on --models-topic, and learn nothing.")
    ] = False,
) -> None:
    """Learn from a Kafka topic, or from POST /learn, and serve the champion.

    Every option is also an environment variable, such as PARETOSTREAM_STATE_DIR.
    """
    from paretostream.log.address import LogAddress
    from paretostream.log.options import parse_options

    listener.check()
    address = LogAddress(kafka, parse_options(kafka_option or []))
    if model is not None or replica:
        _warn_unused(trainer.source_given() | reading.given() | learning.given())
    if model is not None:
        if kafka or replica:
            raise UserError("--model serves one file: leave out --kafka and --replica")
        _serve_file(model, listener)
    elif replica:
        if not (kafka and models_topic):
            raise UserError("--replica needs --kafka and --models-topic")
        from paretostream.serving.replica import Replica

        shown = {"log": address.describe(), "models_topic": models_topic}
        with started(Replica(address, models_topic)) as source:
            listener.serve(source, None, shown)
    else:
        if not kafka and (topic or kafka_option or models_topic or trainer.dead_letter_topic):
            raise UserError(
                "--topic, --kafka-option, --models-topic and --dead-letter-topic need --kafka"
            )
        if kafka and not topic:
            raise UserError("--kafka needs --topic")
        serve_trainer(trainer.config(address, topic, models_topic, reading, learning), listener)


def _serve_file(path: Path, listener: Listener) -> None:
    from paretostream.model.answers.writing import load_kernels
    from paretostream.model.file import load
    from paretostream.serving.source import FixedModel

    source = FixedModel(load(path))
    load_kernels()
    listener.serve(source, None, {"model": path.name})


def _warn_unused(given: dict[str, Any]) -> None:
    if given:
        names = ", ".join(map(option_name, given))
        print(
            f"warning: nothing is learned here, so these have no effect: {names}", file=sys.stderr
        )
