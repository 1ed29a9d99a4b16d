"""The guides' Kafka commands. Their other commands run with the rest of the manual's."""

import re
import shlex

from benchmarks import payments, suricata
from tests.support.compose import ROOT
from tests.support.service import json_lines

DAYS, PER_DAY = 12, 1000


def arguments(guide, broker):
    """Those of the guide's `serve --kafka`, for this broker."""
    page = (ROOT / "docs" / "guides" / guide).read_text().replace("\\\n", "")
    (rest,) = re.findall(r"^paretostream serve --kafka \S+ (.*)", page, re.MULTILINE)
    return [*broker.arguments, *shlex.split(rest)]


def test_the_payments_command_learns_fraud_from_chargebacks_alone(serve, mock_broker):
    days = list(payments.payments(DAYS * PER_DAY, per_day=PER_DAY, share=0.01))
    events, labels = mock_broker.topic(name="payments"), mock_broker.topic(name="chargebacks")
    for day in days:
        lines = [json_lines(day.events)]
        mock_broker.produce(events, lines, timestamp_ms=day.events[-1]["time"])
    chargebacks = sorted((c for day in days for c in day.chargebacks()), key=lambda c: c["time"])
    for first in range(0, len(chargebacks), 10):
        some = chargebacks[first : first + 10]
        mock_broker.produce(labels, [json_lines(some)], timestamp_ms=some[0]["time"])

    service = serve(*arguments("payments.md", mock_broker))
    status = service.wait_for_rows(4 * PER_DAY)

    learned = days[: status["rows_learned"] // PER_DAY]
    fraud = sum(day.fraud.sum() for day in learned)
    assert status["class_rows"] == {"fraud": fraud, "ok": status["rows_learned"] - fraud}
    assert service.http.post("/predict", json=days[-1].events[0]).is_success


def test_the_suricata_command_learns_flows_and_passes_over_other_events(serve, mock_broker):
    events = list(suricata.events(5000))
    mock_broker.produce(mock_broker.topic(name="eve"), [json_lines([event]) for event in events])

    service = serve(*arguments("suricata.md", mock_broker))
    status = service.wait_for_rows(5000)

    assert (status["rows_filtered"], status["rows_rejected"]) == (len(events) - 5000, 0)
    assert "metadata.flowbits" not in service.http.get("/model").json()["fields"]
    (answer,) = service.http.post("/predict", json=events[-1]).json()["predictions"]
    assert set(answer["scores"]) == {"true", "false"}
