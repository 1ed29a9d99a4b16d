"""Prometheus metrics. A figure that is not known yet has no sample, rather than a false zero."""

import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from paretostream.api.status import Status
from paretostream.trainer.reporting.report import Activity, JoinCounts, Quality

PREFIX = "paretostream_"
LATENCY_BUCKETS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics(Collector):
    """One registry for each app, read from the status at every scrape."""

    def __init__(self, status: Callable[[], Status]) -> None:
        self._status = status
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        latency = Histogram(
            f"{PREFIX}http_request_duration_seconds",
            "Time to answer an HTTP request.",
            ("route", "code"),
            buckets=LATENCY_BUCKETS,
            registry=self._registry,
        )
        self.latency: Callable[[str, int], Histogram] = cache(latency.labels)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        for families in (_learning, _detection, _champion, _operation):
            yield from families(status)
        yield from _alerts("test", "held-out rows", status.test)
        yield from _alerts("recent", "the latest labelled rows", status.recent)
        if status.join:
            yield from _join(status.join)


def _learning(s: Status) -> Iterator[Metric]:
    yield _counter("rows_learned", "Training rows that the learner has taken.", s.rows_learned)
    yield _counter("rows_rejected", "Records that could not be used.", s.rows_rejected)
    yield _counter("rows_filtered", "Records left out by --where.", s.rows_filtered)
    yield _counter("rows_predicted", "Records classified over HTTP.", s.rows_predicted)
    yield _counter("drifts", "Changes detected in the stream.", s.drifts)
    yield _gauge("generation", "Generations run so far.", s.generation)
    yield _gauge("point_archive_size", "Points in the Pareto archive.", s.point_archive_size)
    yield _gauge("host_archive_size", "Hosts in the Pareto archive.", s.host_archive_size)
    yield _gauges("class_rows", "Training rows of each class.", "class", s.class_rows)


def _detection(s: Status) -> Iterator[Metric]:
    test_dr = s.test.dr if s.test else {}
    yield _gauge("test_rows", "Held-out rows kept.", s.test_rows)
    yield _gauge("test_avg_detection_rate", "Average DR on held-out rows.", s.test_avg_dr)
    yield _gauges("test_detection_rate", "DR of each class on held-out rows.", "class", test_dr)
    yield _gauge(
        "prequential_avg_detection_rate", "Average test-then-train DR.", s.prequential_avg_dr
    )
    yield _gauges(
        "prequential_detection_rate", "Test-then-train DR of each class.", "class", s.prequential_dr
    )


def _alerts(name: str, rows: str, quality: Quality | None) -> Iterator[Metric]:
    if quality and (alerts := quality.alerts):
        about = f"of the --positive class on {rows}."
        yield _gauge(f"{name}_false_positive_rate", f"False positive rate {about}", alerts.fpr)
        yield _gauge(f"{name}_precision", f"Precision {about}", alerts.precision)
        yield _gauge(f"{name}_recall", f"Recall {about}", alerts.recall)
        yield _gauge(f"{name}_alert_rate", f"Share of predictions {about}", alerts.alert_rate)


def _champion(s: Status) -> Iterator[Metric]:
    age = None if s.champion_since is None else time.time() - s.champion_since
    yield _gauge("ready", "1 once a model can answer.", s.model_version is not None)
    yield _gauge("champion_size_instructions", "Instructions in the champion.", s.champion_size)
    yield _gauge("champion_age_seconds", "Time since the champion last changed.", age)
    yield _gauge(
        "lacking_fields",
        "Fields that the champion reads and prediction requests lack.",
        len(s.lacking_fields),
    )
    yield _gauge("false_positive_rate_budget", "The value of --max-fpr.", s.settings.get("max_fpr"))
    yield _counter("models_rejected", "Messages that a replica ignored.", s.models_rejected)


def _operation(s: Status) -> Iterator[Metric]:
    states = {state: s.state == state for state in get_args(Activity)}
    yield _gauges("state", "1 for what the service is doing now.", "state", states)
    yield _gauge("log_up", "1 while the log can be read, even if it is idle.", s.log_state == "ok")
    yield _gauge("lag_messages", "Log messages not yet taken.", s.lag)
    yield _counter("messages_skipped", "Messages deleted unread.", s.messages_skipped)
    yield _gauge("warnings", "Warnings that /status shows.", len(s.warnings))
    yield _gauge("report_timestamp_seconds", "When the trainer last reported.", s.reported_at)
    yield _counter("trainer_restarts", "Times that the trainer process died.", s.trainer_restarts)
    yield _gauge("checkpoint_timestamp_seconds", "When the state was last saved.", s.checkpoint_at)
    yield _gauge("checkpoint_failing", "1 if the last attempt failed.", bool(s.checkpoint_error))
    yield _counter("checkpoint_failures", "Failed attempts to save.", s.checkpoint_failures)


def _join(join: JoinCounts) -> Iterator[Metric]:
    yield _gauge("events_waiting", "Events that wait for a label.", join.events_waiting)
    yield _counter("events_labelled", "Events joined to a label.", join.events_labelled)
    yield _counter("events_defaulted", "Events given --default-label.", join.events_defaulted)
    yield _counter("events_expired", "Events dropped without a label.", join.events_expired)
    yield _counter("labels_received", "Late labels read.", join.labels_received)
    yield _counter("labels_corrected", "Labels that replaced another.", join.labels_corrected)
    yield _counter("labels_unmatched", "Labels that found no event.", join.labels_unmatched)


def _counter(name: str, about: str, value: int) -> Metric:
    return CounterMetricFamily(f"{PREFIX}{name}_total", about, value)


def _gauge(name: str, about: str, value: float | None) -> Metric:
    return GaugeMetricFamily(PREFIX + name, about, value)


def _gauges(name: str, about: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(PREFIX + name, about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
