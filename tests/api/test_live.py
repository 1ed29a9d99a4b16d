"""The routes in front of a real trainer."""

from paretostream.model.file import loads
from tests.support.api import samples
from tests.support.service import easy_records


def test_late_labels_become_a_champion_whose_alert_rates_and_needs_are_shown(serve):
    service = serve("--label-id-field", "of", "--positive", "rare", "--max-fpr", "0.05")
    events = [record | {"id": at} for at, record in enumerate(easy_records(3000))]
    labels = [{"of": event["id"], "class": event.pop("class")} for event in events]
    service.learn(events)
    service.learn(easy_records(500, seed=1), "/test")
    assert service.wait_for(lambda s: s["join"]["events_waiting"] == 3000)["model_version"] is None

    service.learn(labels[:2000], "/labels")
    service.wait_for_rows(2000)
    service.learn(labels[2000:], "/labels")
    status, found = service.wait_for_rows(3000), samples(service.http)
    for rows in ("test", "recent"):
        assert found[f"{rows}_recall",] == status[rows]["alerts"]["recall"] > 0.8
        assert found[f"{rows}_false_positive_rate",] == status[rows]["alerts"]["fpr"] < 0.2
    assert found["false_positive_rate_budget",] == 0.05
    assert loads(service.http.get("/model").content).version == status["model_version"]
    assert service.http.get("/model/explanation").json()["fields"][0]["name"] == "x"

    service.http.post("/predict", json=[{"y": 0.5, "kind": "a"}] * 20).raise_for_status()
    assert service.status()["lacking_fields"] == ["x"]
