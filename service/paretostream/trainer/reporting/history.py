"""The learning curve of the whole run, in a bounded number of rows."""

from paretostream.trainer.reporting.report import HistoryRow, Report

MAX_ROWS = 1000


def row_of(report: Report, champion_size: int) -> HistoryRow:
    return HistoryRow(
        report.generation,
        report.rows_learned,
        report.point_archive_size,
        report.host_archive_size,
        report.test.avg_dr if report.test else None,
        report.prequential_avg_dr,
        champion_size,
    )


def extend(history: list[HistoryRow], row: HistoryRow) -> list[HistoryRow]:
    """With `row` as its last. The others are kept about evenly spaced by generation."""
    if history and history[-1].generation >= row.generation:
        return history if history[-1] == row else [*history[:-1], row]
    if len(history) < MAX_ROWS:
        return [*history, row]
    closest = min(
        range(1, len(history) - 1),
        key=lambda index: history[index + 1].generation - history[index - 1].generation,
    )
    return [*history[:closest], *history[closest + 1 :], row]
