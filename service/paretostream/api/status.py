"""What /status says: the source's report, and what only the API process knows."""

from typing import Any

import msgspec

from paretostream.api.predictor import LACKING_AFTER_ROWS, Predictor
from paretostream.model.answers import some_names
from paretostream.trainer.report import Report
from paretostream.trainer.source import ChampionSource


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
    if lacking:
        fields["warnings"] += (
            f"the champion reads {some_names(lacking)}, which the last {LACKING_AFTER_ROWS} or "
            "more records sent for prediction lack: send them, or train with --ignore",
        )
    return Status(
        **fields,
        archive_size=report.point_archive_size,
        test_avg_dr=report.test.avg_dr if report.test else None,
        model_version=model.version if model else None,
        champion_size=model.size if model else None,
        rows_predicted=predictor.rows,
        lacking_fields=lacking,
    )
