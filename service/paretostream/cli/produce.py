"""`produce`: replay a data set or a file onto a topic, or into a running service."""

import math
import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paretostream.cli.options import Kafka, KafkaOption, SchemaOptions, Topic
from paretostream.errors import UserError
from paretostream.log.address import EMBEDDED_TOPIC, LogAddress, held_out_topic
from paretostream.log.base import ReplayWriter
from paretostream.log.options import parse_options
from paretostream.records.display import printable
from paretostream_producer import datasets

if TYPE_CHECKING:
    from paretostream_producer.replay import Replay

_SOURCES = ", ".join(datasets.NAMES)


def produce(
    source: Annotated[str, Argument(metavar="DATASET|FILE", help=f"{_SOURCES}, or a file.")],
    kafka: Kafka = None,
    topic: Topic = None,
    kafka_option: KafkaOption = None,
    url: Annotated[str | None, Option(help="A service on its embedded log.")] = None,
    token: Annotated[
        str | None, Option(envvar="PARETOSTREAM_TOKEN", help="That service's token.")
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Held-out rows, sent first.")] = None,
    shuffle: Annotated[bool, Option(help="Shuffle the training rows.")] = True,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the shuffle and the noise.")] = 0,
    rate: Annotated[
        float, Option(min=0, metavar="R", help="Training rows a second; 0 is flat out.")
    ] = 0,
    noise: Annotated[
        float, Option(min=0, max=1, metavar="P", help="The share of training labels to flip.")
    ] = 0,
    label: Annotated[str, Option(metavar="FIELD", help="The label field.")] = "class",
    categorical: Annotated[
        list[str] | None,
        Option(metavar="FIELDS", help="CSV columns whose text, such as 1,200, is no number."),
    ] = None,
) -> None:
    """Replay rows into the log. Run again, it goes on where it stopped."""
    from paretostream.records.files.reading import read_lines
    from paretostream_producer.replay import Replay

    if math.isnan(rate) or math.isnan(noise):
        raise UserError("--rate and --noise take numbers")
    writer, topic = _destination(kafka, topic, kafka_option, url, token)
    train, test = _files(source, test)
    with closing(writer), ExitStack() as stack:
        # Both files are read before anything is sent, so that a bad one leaves no partial replay.
        fields = SchemaOptions(categorical=categorical).schema().categorical
        read = partial(read_lines, label=label, categorical=fields)
        rows = Replay(read(train), shuffle=shuffle, seed=seed, noise=noise, label=label)
        stack.callback(rows.close)
        if not len(rows):
            raise UserError(f"{train} has no rows")
        if test:
            held_out = stack.enter_context(closing(Replay(read(test))))
            _send("test", held_out, writer, held_out_topic(topic), 0)
        _send("training", rows, writer, topic, rate)


def _destination(
    kafka: str | None,
    topic: str | None,
    options: list[str] | None,
    url: str | None,
    token: str | None,
) -> tuple[ReplayWriter, str]:
    from paretostream_producer.service import ServiceWriter

    if url and not kafka:
        return ServiceWriter(url, token), EMBEDDED_TOPIC
    if url or not (kafka and topic):
        raise UserError("give either --kafka with --topic, or --url")
    return LogAddress(kafka, parse_options(options or ())).open().writer(), topic


def _files(source: str, test: Path | None) -> tuple[Path, Path | None]:
    if source in datasets.NAMES:
        partitions = datasets.locate(source)
        return partitions.train, test or partitions.test
    if not Path(source).exists():
        raise UserError(f"{source} is neither a file nor one of {_SOURCES}")
    return Path(source), test


def _send(kind: str, replay: "Replay", writer: ReplayWriter, topic: str, rate: float) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from paretostream_producer.sending import send

    counts = send(replay, writer, topic, rate)
    before = next(counts)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task(f"{kind} rows", total=len(replay), completed=before)
        for count in counts:
            progress.update(task, completed=count)
    earlier = f"; {before:,} had been sent before" if before else ""
    sent = f"Sent {len(replay) - before:,} {kind} rows to {printable(topic)}{earlier}"
    print(sent, file=sys.stderr)
