"""The options of page-based GP. Importing them loads no compiler."""

from typing import Literal, get_args

from msgspec import Struct

from paretostream.errors import UserError

Sampling = Literal["rss-dss", "dss-dss"]
SAMPLINGS: tuple[Sampling, ...] = get_args(Sampling)
MAX_BLOCK_SIZE = 1_000_000


class PageSettings(Struct, frozen=True, kw_only=True):
    sampling: Sampling = "dss-dss"
    block_size: int = 5000
    seed: int = 0
    block_selections: int = 1000
    """The length of a run: Table 3's "RSS iterations"."""

    def __post_init__(self) -> None:
        if self.sampling not in SAMPLINGS:
            raise UserError(f"--sampling must be rss-dss or dss-dss, not {self.sampling!r}")
        if not 1 <= self.block_size <= MAX_BLOCK_SIZE:
            raise UserError(
                f"--block-size must be from 1 to {MAX_BLOCK_SIZE:,}, not {self.block_size}"
            )
        if not 0 <= self.seed < 2**63:
            raise UserError(f"--seed must be from 0 to 2^63, not {self.seed}")
        if self.block_selections < 1:
            raise UserError(f"block selections must be at least 1, not {self.block_selections}")
