"""What a researcher asked to have run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paretostream.errors import UserError


@dataclass(frozen=True, kw_only=True)
class Plan:
    out: Path
    jobs: int = 1
    runs: int | None = None
    """Seeds for each configuration, from 0. None stands for the paper's number."""
    scale: float = 1.0
    """The share of the paper's generations or block selections that a run gets."""
    datasets: Sequence[str] = ()
    configurations: Sequence[str] = ()
    """Those wanted. None at all stands for every one."""

    def __post_init__(self) -> None:
        if not 0.001 <= self.scale <= 100:
            raise UserError(f"--scale must be from 0.001 to 100, not {self.scale}")

    @property
    def runs_folder(self) -> Path:
        """Runs of different lengths are kept apart, so that resuming never mixes them."""
        return self.out / ("runs" if self.scale == 1 else f"runs-scale-{self.scale}")


def chosen(option: str, wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    for name in wanted:
        if name not in known:
            raise UserError(f"{option} takes one of {', '.join(known)}, not {name!r}")
    return [name for name in known if not wanted or name in wanted]
