"""The checkpoints in a state directory: the newest, and the one before it to fall back on."""

import logging
import os
from pathlib import Path

from paretostream.durable import write_atomically
from paretostream.errors import UserError
from paretostream.trainer.checkpoints.checkpoint import DamagedCheckpoint, dumps, loads
from paretostream.trainer.checkpoints.state import Checkpoint

logger = logging.getLogger(__name__)

_DIGITS = 10
_NAMES = f"checkpoint-{'[0-9]' * _DIGITS}"


class CheckpointStore:
    def __init__(self, directory: Path) -> None:
        self.warnings: list[str] = []
        self.last_bytes = 0
        self._directory = directory
        self._newest_good: Path | None = None

    def load(self) -> Checkpoint:
        """The newest checkpoint that is whole, or a blank one in a new directory."""
        damage = []
        for path in reversed(self._paths()):
            try:
                checkpoint = loads(path.read_bytes())
            except DamagedCheckpoint as error:
                damage.append(f"{path} is corrupt ({error})")
                continue
            for problem in damage:
                self.warnings.append(f"{problem}: fell back to the previous one, {path.name}")
                logger.error(self.warnings[-1])
            self._newest_good = path
            return checkpoint
        if damage:
            raise UserError(
                f"{damage[0]}, and no earlier checkpoint is whole: "
                "restore a backup, or give a new --state-dir to learn afresh"
            )
        return Checkpoint()

    def save(self, checkpoint: Checkpoint) -> None:
        """Atomic and durable. After an OSError the earlier checkpoints are as they were."""
        older = self._paths()
        number = int(older[-1].name[-_DIGITS:]) + 1 if older else 1
        path = self._directory / f"checkpoint-{number:0{_DIGITS}}"
        data = dumps(checkpoint)
        write_atomically(path, data, self._directory / "checkpoint.partial")
        _sync(self._directory)
        obsolete = set(older) - {self._newest_good}
        self._newest_good, self.last_bytes = path, len(data)
        for old in obsolete:
            old.unlink()

    def _paths(self) -> list[Path]:
        return sorted(self._directory.glob(_NAMES))


def _sync(folder: Path) -> None:
    """The new name must be on disk before the log is trimmed."""
    directory = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)
