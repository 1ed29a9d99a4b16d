"""What /status says: the source's report, and what only the API process knows."""

import time
from collections.abc import Iterator
from typing import Any

import msgspec

from paretostream.api.predictor import LACKING_AFTER_ROWS, Predictor
from paretostream.records.display import listed
from paretostream.serving.source import ChampionSource
from paretostream.trainer.reporting.report import Report

SILENT_SECONDS = 60


class Status(Report, frozen=True, kw_only=True):
    """Rates are from 0 to 1, and times are Unix seconds."""

    archive_size: int
    test_avg_dr: float | None
    model_version: str | None
    champion_size: int | None
    rows_predicted: int
    lacking_fields: list[str]


def current_status(
    source: ChampionSource, predictor: Predictor, settings: dict[str, Any]
) -> Status:
    report, model = source.report, source.model
    lacking = predictor.lacking_fields()
    fields = msgspec.structs.asdict(report)
    fields["settings"] = settings | report.settings
    fields["warnings"] += tuple(_warnings(report, lacking))
    return Status(
        **fields,
        archive_size=report.point_archive_size,
        test_avg_dr=report.test.avg_dr if report.test else None,
        model_version=model.version if model else None,
        champion_size=model.size if model else None,
        rows_predicted=predictor.rows,
        lacking_fields=lacking,
    )


def _warnings(report: Report, lacking: list[str]) -> Iterator[str]:
    if lacking:
        yield (
            f"the champion reads {listed(lacking)}, which the last {LACKING_AFTER_ROWS} or "
            "more records sent for prediction lack: send them, or train with --ignore"
        )
    silence = time.time() - (report.reported_at or time.time())
    if report.state in ("learning", "idle") and silence > SILENT_SECONDS:
        yield f"the trainer has not reported for {silence:.0f} seconds, so its figures are old"
