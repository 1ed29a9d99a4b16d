"""Warnings of mistakes that fail no record, and yet spoil what is learned."""

from collections.abc import Iterator

from paretostream.records.display import listed
from paretostream.records.labels import lookalikes
from paretostream.trainer.config import Source
from paretostream.trainer.reporting.report import JoinCounts, Report
from paretostream.trainer.trainer import Trainer

ENOUGH_ROWS = 1000
ENOUGH_LABELS = 20


def hints(trainer: Trainer, learning: Report) -> Iterator[str]:
    options, intake = trainer.options, trainer.intake
    if options.schema.where and intake.rows.state.filtered and not intake.rows.state.accepted:
        yield "no record has matched --where yet"
    if intake.join is not None and _nothing_joins(options.source, intake.join.state.counts):
        yield "no label has met its event yet: check --id-field, --label-id-field and --label-wait"
    for group in lookalikes(learning.class_rows)[:1]:
        yield f"the labels {listed(group)} look alike, but are learned as different classes"
    if learning.rows_learned < ENOUGH_ROWS:
        return
    classes, positive = list(learning.class_rows), options.settings.positive
    if trainer.featureless:
        yield "the latest rows have no features: check --features and --ignore"
    if len(classes) == 1:
        only_labelled = options.source.joins and options.source.default_label is None
        advice = ": give --label-wait and --default-label for the others" if only_labelled else ""
        yield f"every row so far has the label {classes[0]!r}, and a model needs two{advice}"
    elif positive is not None and positive not in classes:
        yield f"--positive {positive} is none of the classes so far, {listed(classes)}"


def _nothing_joins(source: Source, counts: JoinCounts) -> bool:
    overdue = counts.labels_received if source.label_wait is None else counts.labels_unmatched
    return overdue >= ENOUGH_LABELS and not counts.events_labelled
