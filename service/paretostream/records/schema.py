"""Which fields of a record are the label, the id and the features."""

from msgspec import Struct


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
