import subprocess
import time

import pytest

from paretostream.model.file import loads
from paretostream.trainer.reporting.report import HistoryRow, Report
from tests.support.api import HOSTILE, Source, busy_report, samples, serving
from tests.support.tools import require_tool


def test_status_holds_the_public_names_and_all_settings(client, source):
    source.report = busy_report()
    expected = {
        "rows_learned": 12_000,
        "rows_rejected": 3,
        "generation": 400,
        "lag": 7,
        "archive_size": 42,
        "test_avg_dr": 0.875,
        "state_digest": "abc",
        "settings": {"port": 0, "max_fpr": 0.01},
        "model_version": source.model.version,
    }
    status = client.get("/status").json()
    assert {name: status[name] for name in expected} == expected


def test_model_route_gives_a_file_that_loads_as_the_champion(client, source):
    assert loads(client.get("/model").content).version == source.model.version


def test_history_is_csv_with_empty_cells_for_what_is_unknown(client, source):
    source.rows = [HistoryRow(1, 50, 3, 2, None, 0.5, 9)]
    header, row = client.get("/history").text.splitlines()

    assert header.startswith("generation,rows_learned,archive_size,host_archive_size,test_avg_dr")
    assert row == "1,50,3,2,,0.5,9"


def test_metrics_carry_the_report(client, source):
    source.report = busy_report()
    expected = {
        ("point_archive_size",): 42,
        ("test_avg_detection_rate",): 0.875,
        ("test_detection_rate", "fraud"): 0.75,
        ("rows_learned_total",): 12_000,
        ("lag_messages",): 7,
        ("recent_false_positive_rate",): 0.008,
        ("recent_precision",): 0.4,
        ("recent_recall",): 0.75,
        ("recent_alert_rate",): 0.02,
        ("labels_unmatched_total",): 5,
        ("champion_size_instructions",): 3,
    }
    found = samples(client)
    assert {key: found[key] for key in expected} == expected


def test_detection_rate_has_no_sample_without_test_rows(client):
    assert ("test_avg_detection_rate",) not in samples(client)


def test_hostile_labels_stay_text_and_promtool_finds_no_fault(client, source):
    source.report = busy_report(HOSTILE)
    client.post("/predict", json={"amount": 1})

    found = samples(client)
    assert {key[1] for key in found if key[0] == "test_detection_rate"} == set(map(str, HOSTILE))
    assert not any(key[0] == "forged" for key in found)
    command = [require_tool("promtool"), "check", "metrics"]
    check = subprocess.run(command, input=client.get("/metrics").content, capture_output=True)
    assert (check.returncode, check.stderr) == (0, b"")


@pytest.mark.parametrize(("state", "log_state", "up"), [("idle", "ok", 1), ("blocked", "down", 0)])
def test_outage_looks_different_from_an_idle_topic(client, source, state, log_state, up):
    source.report = Report(state=state, log_state=log_state)

    status, found = client.get("/status").json(), samples(client)
    assert (status["state"], status["log_state"]) == (state, log_state)
    assert found["log_up",] == up
    assert [key[1] for key, value in found.items() if key[0] == "state" and value] == [state]


@pytest.mark.parametrize(("age", "warnings"), [(1, 0), (100, 1)])
def test_trainer_that_has_gone_silent_is_warned_of(client, source, age, warnings):
    source.report = Report(state="idle", reported_at=time.time() - age)
    assert client.get("/status").text.count("has not reported") == warnings


def test_wrong_route_or_method_is_told_where_to_go(client):
    assert client.get("/health").json() == {"error": "no such route: /docs lists them"}
    assert client.get("/predict").json() == {"error": "this route takes POST, not GET"}


def test_latency_is_by_route_pattern_and_belongs_to_one_app(client):
    client.post("/predict", json={"amount": 1})
    client.post("/predict", json={})
    for name in "abc":
        client.get(f"/{name}")
        client.get(f"/replays/{name}")

    def counts(client):
        name = "http_request_duration_seconds_count"
        return {key[1:]: value for key, value in samples(client).items() if key[0] == name}

    assert counts(client) == {
        ("200", "/predict"): 1,
        ("422", "/predict"): 1,
        ("404", "other"): 3,
        ("200", "/replays/{replay}"): 3,
    }
    with serving(Source()) as other:
        assert counts(other) == {}


def test_champion_is_readable_as_json_and_as_text(client, source):
    description = client.get("/model/explanation").json()
    text = client.get("/model/explanation.txt")

    assert description["version"] == source.model.version
    lines = description["classes"][1]["symbionts"][0]["lines"]
    assert any("amount > 100" in line for line in lines)
    assert all(line in text.text for line in lines)
    assert text.headers["content-type"].startswith("text/plain")
