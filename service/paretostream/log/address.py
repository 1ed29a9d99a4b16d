"""Which log to use, in a form that can be handed to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from paretostream.log.base import Log, LogError
from paretostream.log.options import shown

EMBEDDED_TOPIC = "rows"
EMBEDDED_LABEL_TOPIC = "rows.labels"
EMBEDDED_FILE = "log.sqlite"


def held_out_topic(topic: str) -> str:
    """The topic on which test rows travel."""
    return f"{topic}.test"


@dataclass(frozen=True, slots=True)
class LogAddress:
    """Kafka if brokers are named, otherwise the embedded log in the state directory."""

    kafka: str | None = None
    options: Mapping[str, object] = field(default_factory=dict, repr=False)
    """Client settings, from `options.parse_options`."""
    state_dir: Path | None = None

    def open(self) -> Log:
        """Makes no connection to a broker, so it succeeds in an outage."""
        if self.kafka:
            from paretostream.log.kafka.log import KafkaLog

            return KafkaLog(self.kafka, self.options)
        if self.state_dir is None:
            raise LogError("name a broker with --kafka HOST:PORT")
        from paretostream.log.embedded.log import EmbeddedLog

        return EmbeddedLog(self.state_dir / EMBEDDED_FILE)

    def describe(self) -> str:
        """One line that is safe to log and to serve."""
        if not self.kafka:
            return "embedded log"
        settings = ", ".join(shown(name, value) for name, value in self.options.items())
        return f"Kafka at {self.kafka}" + (f" ({settings})" if settings else "")
