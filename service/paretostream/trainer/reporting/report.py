"""What a source of champions tells the API: every number and message of /status and /metrics."""

from typing import Any, Literal

from msgspec import Struct, field

from paretostream.log.base import LogState

Activity = Literal[
    "starting",  # loading the checkpoint or compiling kernels
    "learning",
    "idle",  # the log answers and holds nothing new
    "blocked",  # the log does not answer, or cannot be read on: see `log_state`
    "paused",  # nearly every record fails
    "restarting",  # the trainer process died
    "fixed",  # serve --model
    "following",  # serve --replica
]


class Alerts(Struct, frozen=True, kw_only=True):
    """How the `--positive` class is raised. A rate is None while it has no denominator."""

    positive: str
    fpr: float | None
    precision: float | None
    recall: float | None
    alert_rate: float | None


class Quality(Struct, frozen=True, kw_only=True):
    """Results on rows that the champion had not learned. Rates are from 0 to 1, by class key."""

    rows: int
    avg_dr: float
    accuracy: float
    dr: dict[str, float]
    confusion: dict[str, dict[str, int]]
    """Rows by true class, then by predicted class. A sampled class is scaled to its real size."""
    alerts: Alerts | None = None


class Rejection(Struct, frozen=True, kw_only=True):
    """Where a record was refused, and why. The record itself is only in the dead letters."""

    topic: str
    partition: int
    offset: int
    line: int
    reason: str


class JoinCounts(Struct, kw_only=True):
    """The join of events and late labels. The `waiting` figures are gauges, the rest counters."""

    events_waiting: int = 0
    events_labelled: int = 0
    events_defaulted: int = 0
    events_expired: int = 0
    labels_received: int = 0
    labels_corrected: int = 0
    labels_unmatched: int = 0


class Report(Struct, frozen=True, kw_only=True):
    """One consistent moment: the counts, the digest and the champion are of the same rows.

    Times are Unix seconds. A count may step back when a trainer restarts from its checkpoint.
    """

    state: Activity = "starting"
    message: str = ""
    """Why the state is blocked, paused or restarting, as one line for the user."""
    warnings: tuple[str, ...] = ()
    """Likely leaks, a checkpoint that was passed over, and the like."""
    reported_at: float | None = None
    """A working trainer reports every second or so, even when idle."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The active learner, record and label options, which may come from the checkpoint."""

    rows_learned: int = 0
    rows_rejected: int = 0
    rows_filtered: int = 0
    """Left out by `--where`, and tombstones."""
    class_rows: dict[str, int] = field(default_factory=dict)
    rejections: tuple[Rejection, ...] = ()
    """The latest few, oldest first."""
    lag: int = 0
    log_state: LogState = "ok"
    messages_skipped: int = 0
    """Deleted from the log before they could be read."""

    generation: int = 0
    point_archive_size: int = 0
    host_archive_size: int = 0
    drifts: int = 0
    state_digest: str | None = None
    champion_since: float | None = None

    test_rows: int = 0
    """Held-out rows kept, whether or not a champion has scored them yet."""
    test: Quality | None = None
    recent: Quality | None = None
    """The served champions on the stream's latest rows, each scored before it was learned."""
    prequential_dr: dict[str, float] = field(default_factory=dict)
    prequential_avg_dr: float | None = None
    join: JoinCounts | None = None
    """None unless late labels are switched on."""

    checkpoint_at: float | None = None
    checkpoint_error: str | None = None
    """Why the last attempt failed; None once one succeeds."""
    checkpoint_failures: int = 0
    trainer_restarts: int = 0
    models_rejected: int = 0
    """Messages on the models topic that a replica ignored."""


class HistoryRow(Struct, frozen=True, array_like=True):
    """One line of /history. The field names are its header."""

    generation: int
    rows_learned: int
    archive_size: int
    host_archive_size: int
    test_avg_dr: float | None
    prequential_avg_dr: float | None
    champion_size: int | None
