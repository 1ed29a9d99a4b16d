"""One line of the speed table: our rate beside a peer's, taken in the same run."""

from typing import NamedTuple


class Row(NamedTuple):
    """`ours` and `peer` are rates in `unit`, so higher is better.

    Leave `peak_mb` out, and the table shows the peak of the largest process that the door has run.
    """

    path: str
    case: str
    ours: float
    peer: float
    peer_name: str
    unit: str
    target_ratio: float
    peak_mb: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.peer
