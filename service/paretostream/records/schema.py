"""Which fields of a record are the label, the id and the features."""

import sys

from msgspec import Struct
from msgspec.structs import force_setattr

from paretostream.errors import UserError
from paretostream.records.limits import MAX_TAP_ROWS, MAX_TAPS


class Schema(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How records are read. Models and checkpoints store it, so that they read them alike."""

    label: str = "class"
    id_field: str = "id"
    ignore: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    where: tuple[tuple[str, str], ...] = ()
    taps: int = 1
    tap_stride: int = 1
    tap_labels: bool = False

    def __post_init__(self) -> None:
        # msgspec knows a default by its identity, and equal schemas must be written alike.
        for name in ("label", "id_field"):
            force_setattr(self, name, sys.intern(str(getattr(self, name))))
        if not 1 <= self.taps <= MAX_TAPS:
            raise UserError(f"--taps must be from 1 to {MAX_TAPS}, not {self.taps}")
        if not 1 <= self.tap_stride * max(self.taps - 1, 1) <= MAX_TAP_ROWS:
            raise UserError(f"--tap-stride must put the last tap 1 to {MAX_TAP_ROWS:,} rows back")
