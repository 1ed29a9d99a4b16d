"""The embedded log, behind the Log interface."""

from dataclasses import dataclass
from pathlib import Path

from paretostream.log.base import Positions, Reader, Start, Writer
from paretostream.log.embedded.database import Database
from paretostream.log.embedded.reader import EmbeddedReader
from paretostream.log.embedded.writer import EmbeddedWriter


@dataclass(frozen=True, slots=True)
class EmbeddedLog:
    path: Path
    backlog_bytes: int = 1 << 30
    """The most that one topic may hold ahead of its reader's last commit."""

    def reader(self, topic: str, positions: Positions | None, start: Start = "earliest") -> Reader:
        return EmbeddedReader(Database(self.path), topic, positions, start)

    def writer(self) -> Writer:
        return EmbeddedWriter(Database(self.path), self.backlog_bytes)
