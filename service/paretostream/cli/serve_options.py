"""The options of `serve` that only a trainer has."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_state_path
from typer import Option

from paretostream.cli.options import LearnerOptions, SchemaOptions
from paretostream.errors import UserError
from paretostream.log.address import LogAddress
from paretostream.log.start import parse_start
from paretostream.trainer.config import Options, Source, TrainerConfig

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_DURATION_PART = re.compile(r"(\d{1,9}(?:\.\d+)?)(ms|[smhdw])", re.ASCII)


@dataclass(frozen=True)
class TrainerOptions:
    state_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Checkpoints and the embedded log. [default: the user's own]"),
    ] = None
    start: Annotated[
        str | None,
        Option(
            "--from",
            envvar="PARETOSTREAM_FROM",
            metavar="earliest|latest|TIME",
            help="Where a new state starts to read. [default: earliest]",
        ),
    ] = None
    label_topic: Annotated[
        str | None, Option(metavar="TOPIC", help="Join the labels on this topic to the events.")
    ] = None
    label_id_field: Annotated[
        str | None,
        Option(metavar="FIELD", help="Where a label names its event. [default: as --id-field]"),
    ] = None
    label_wait: Annotated[
        str | None,
        Option(metavar="DURATION", help="Log time that each event waits for labels, such as 30d."),
    ] = None
    default_label: Annotated[
        str | None, Option(metavar="CLASS", help="The label of an event that got none by then.")
    ] = None
    dead_letter_topic: Annotated[
        str | None, Option(metavar="TOPIC", help="Send rejected records here, not to a file.")
    ] = None
    pause: Annotated[
        bool, Option("--pause/--no-pause", help="Pause when nearly every record fails.")
    ] = True
    checkpoint_seconds: Annotated[
        float | None,
        Option(metavar="S", min=0.01, help="Between checkpoints. [default: 5, more if large]"),
    ] = None

    def source_given(self) -> dict[str, Any]:
        """The options that were given, as keywords of Source."""
        given = {name: getattr(self, name, None) for name in Source.__struct_fields__}
        if self.start is not None:
            start = parse_start(self.start)
            given["start"] = start if isinstance(start, str) else start.isoformat()
        if self.label_wait is not None:
            given["label_wait"] = _seconds(self.label_wait)
        return {name: value for name, value in given.items() if value is not None}

    def config(
        self,
        address: LogAddress,
        topic: str | None,
        models_topic: str | None,
        reading: SchemaOptions,
        learning: LearnerOptions,
    ) -> TrainerConfig:
        state_dir = (self.state_dir or user_state_path("paretostream")).absolute()
        source = Source(topic=topic, **self.source_given())
        return TrainerConfig(
            state_dir=state_dir,
            address=replace(address, state_dir=state_dir),
            options=Options(settings=learning.settings(), schema=reading.schema(), source=source),
            given=frozenset(self.source_given() | reading.given() | learning.given()),
            models_topic=models_topic,
            dead_letter_topic=self.dead_letter_topic,
            pause=self.pause,
            checkpoint_seconds=self.checkpoint_seconds,
        )


def _seconds(duration: str) -> float:
    if not duration or _DURATION_PART.sub("", duration):
        raise UserError(
            f"--label-wait takes a duration such as 90s, 15m, 2h or 30d, not {duration!r}"
        )
    parts = _DURATION_PART.findall(duration)
    return float(sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts))
