"""What `serve` tells its trainer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from paretostream.errors import UserError
from paretostream.log.address import (
    EMBEDDED_LABEL_TOPIC,
    EMBEDDED_TOPIC,
    LogAddress,
    held_out_topic,
)
from paretostream.records.schema import Schema
from paretostream.sbb.settings import Settings


def option_name(field_name: str) -> str:
    return "--from" if field_name == "start" else "--" + field_name.replace("_", "-")


class Source(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Which rows and labels are read. Each field bears its option's name."""

    topic: str | None = None
    """None stands for the embedded log."""
    start: str = "earliest"
    """`earliest`, `latest` or a time in ISO 8601: the option `--from`."""
    label_topic: str | None = None
    label_id_field: str | None = None
    label_wait: float | None = None
    """In seconds."""
    default_label: str | None = None

    def __post_init__(self) -> None:
        if self.default_label is not None and self.label_wait is None:
            raise UserError("--default-label needs --label-wait DURATION")
        if self.topic is not None and self.joins and self.label_topic is None:
            raise UserError("late labels on Kafka need --label-topic")

    @property
    def joins(self) -> bool:
        return (self.label_topic, self.label_id_field, self.label_wait) != (None, None, None)

    @property
    def rows_topic(self) -> str:
        return self.topic or EMBEDDED_TOPIC

    @property
    def labels_topic(self) -> str:
        return (self.topic and self.label_topic) or EMBEDDED_LABEL_TOPIC


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The options that shape what is learned. A checkpoint stores them."""

    settings: Settings = Settings()
    schema: Schema = Schema()
    source: Source = Source()

    def by_name(self) -> dict[str, Any]:
        parts = (self.settings, self.schema, self.source)
        return {name: value for part in parts for name, value in structs.asdict(part).items()}


@dataclass(frozen=True, kw_only=True)
class TrainerConfig:
    state_dir: Path
    address: LogAddress
    options: Options = field(default_factory=Options)
    given: frozenset[str] = frozenset()
    """The names among `options` that the user set. The others follow the checkpoint."""
    models_topic: str | None = None
    dead_letter_topic: str | None = None
    pause: bool = True
    checkpoint_seconds: float | None = None
    """None suits the interval to the checkpoint's size."""

    def __post_init__(self) -> None:
        self.check_topics(self.options.source)

    def check_topics(self, source: Source) -> None:
        """Nothing is written to a topic that is read."""
        read = {source.topic, held_out_topic(source.rows_topic), source.label_topic}
        if source.topic is not None and source.topic == source.label_topic:
            raise UserError("--label-topic must differ from --topic")
        for name in ("models_topic", "dead_letter_topic"):
            if (written := getattr(self, name)) is not None and written in read:
                raise UserError(f"{option_name(name)} {written} is already in use for another job")
            read.add(written)
