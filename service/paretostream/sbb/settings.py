"""The learner's options. Importing them loads no compiler."""

from typing import Literal

from msgspec import Struct

from paretostream.errors import UserError

PAPER_GENERATIONS = 30_000
PAPER_WINDOW_SHARE = 0.05
PAPER_WARMUP_SHARE = 0.10
MIN_INCREMENT = 1e-4


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An option left at None takes the profile's own value."""

    seed: int = 0
    profile: Literal["default", "paper"] = "default"
    pareto: bool = True
    window: int | Literal["all"] | None = None
    warmup: int | None = None
    increment: float | None = None
    stream_rows: int | None = None
    objective: Literal["balanced", "accuracy"] = "balanced"
    positive: str | None = None
    max_fpr: float | None = None
    memory_mb: int = 64

    def __post_init__(self) -> None:
        for name in ("window", "warmup", "stream_rows", "memory_mb"):
            value = getattr(self, name)
            if isinstance(value, int) and not 1 <= value < 2**40:
                raise UserError(f"--{name.replace('_', '-')} must be from 1 to 2^40, not {value}")
        if not 0 <= self.seed < 2**63:
            raise UserError(f"--seed must be from 0 to 2^63, not {self.seed}")
        if self.increment is not None and not MIN_INCREMENT <= self.increment < 2**40:
            raise UserError(f"--increment must be from {MIN_INCREMENT} to 2^40 rows")
        self._check_decision()

    def _check_decision(self) -> None:
        if self.profile == "paper" and (self.max_fpr is not None or self.objective != "balanced"):
            raise UserError("--max-fpr and --objective need --profile default")
        if self.max_fpr is not None:
            if not 0 < self.max_fpr < 1:
                raise UserError(f"--max-fpr must be between 0 and 1, not {self.max_fpr}")
            if self.positive is None:
                raise UserError("--max-fpr needs --positive CLASS")
            if self.objective != "balanced":
                raise UserError(
                    "--max-fpr and --objective accuracy both set the decision: give one"
                )

    def schedule(self) -> tuple[int | Literal["all"] | None, int | None, float | None]:
        """Window, warm-up and increment, with the paper's filled in for a known stream length."""
        rows = self.stream_rows
        if rows is None:
            return self.window, self.warmup, self.increment
        return (
            self.window or max(1, round(rows * PAPER_WINDOW_SHARE)),
            self.warmup or max(1, round(rows * PAPER_WARMUP_SHARE)),
            self.increment or rows / PAPER_GENERATIONS,
        )
