import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from paretostream.records.schema import Schema
from paretostream.trainer.reporting.report import Report
from tests.support.api import HOSTILE, fraud_model

FULL = {"amount": 5, "card": {"country": "SE"}}


def labels(response):
    assert response.status_code == 200, response.text
    return [prediction["label"] for prediction in response.json()["predictions"]]


def test_one_record_gets_label_scores_probabilities_and_version(client, source):
    answer = client.post("/predict", json={"amount": 500}).json()

    score, probability = 1 / (1 + math.exp(-1.5)), 1 / (1 + math.exp(1.5))
    assert answer == {
        "predictions": [
            {
                "label": "fraud",
                "scores": pytest.approx({"ok": 1 - score, "fraud": score}),
                "probabilities": pytest.approx({"ok": 1 - probability, "fraud": probability}),
            }
        ],
        "model_version": source.model.version,
    }


@pytest.mark.parametrize("kind", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_body_is_json_whatever_its_content_type(client, kind):
    headers = {"content-type": kind} if kind else {}
    assert labels(client.post("/predict", content=b'{"amount": 500}', headers=headers)) == ["fraud"]


@pytest.mark.parametrize("repeats", [1, 5000])
def test_arrays_and_lines_are_answered_in_order(client, repeats):
    records = [FULL, {"card": {"country": "XX"}}, {"amount": "101"}, {"age": None}] * repeats
    expected = ["ok", "fraud", "fraud", "ok"] * repeats

    assert labels(client.post("/predict", json=records)) == expected
    assert labels(client.post("/predict", content=json.dumps(records, indent=1))) == expected
    assert labels(client.post("/predict", content="\n".join(map(json.dumps, records)))) == expected


def test_empty_array_gets_no_predictions(client):
    assert labels(client.post("/predict", json=[])) == []


def test_concurrent_requests_each_get_their_own_answer(client):
    bodies = [[{"amount": 500}] * 2, {"amount": 1}, {"other": 1}, [FULL, {"amount": 500}]] * 50
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda body: client.post("/predict", json=body), bodies))

    outcomes = [labels(r) if r.is_success else r.status_code for r in responses]
    assert outcomes == [["fraud", "fraud"], ["ok"], 422, ["ok", "fraud"]] * 50


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "empty"),
        (b'{"amount": ', 400, "not valid JSON"),
        (b"\xff\xfe", 400, "UTF-8"),
        (b"7", 400, "JSON object"),
        (b"[" * 100_000, 400, "nested"),
        (b"{}", 422, "no known field"),
        (b'[{"amount": 1}, {"Amount": 1}]', 422, "record 2: no known field: the model knows 'amo"),
        (b'[{"amount": 1}, 7]', 422, "record 2: a record must be a JSON object"),
        (b'{"amount": 1}\n{"amount"\n', 422, "record 2: not valid JSON"),
        (b'{"amount":' * 40 + b"1" + b"}" * 40, 422, "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_body_is_refused_with_its_cause(client, body, status, cause):
    response = client.post("/predict", content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_service_is_not_ready_until_a_model_can_answer(client, source):
    model, source.model = source.model, None
    source.report = Report(state="blocked", message="the broker does not answer")

    refusal = client.post("/predict", json=FULL)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")
    assert "the broker does not answer" in refusal.json()["error"]
    assert client.get("/health/live").status_code == 200
    assert client.get("/health/ready").status_code == client.get("/model").status_code == 503

    source.model = model
    assert client.get("/health/ready").status_code == 200


@pytest.mark.parametrize("winner", [*HOSTILE, 1.5, True])
def test_labels_come_back_as_they_were_given(client, source, winner):
    source.model = fraud_model(("ok", winner))
    (prediction,) = client.post("/predict", json={"amount": 500}).json()["predictions"]

    assert (prediction["label"], type(prediction["label"])) == (winner, type(winner))
    assert list(prediction["scores"]) == ["ok", "true" if winner is True else str(winner)]


def test_record_outside_the_where_filter_is_still_answered(client, source):
    source.model = fraud_model(schema=Schema(where=(("kind", "payment"),)))
    assert labels(client.post("/predict", json=[{"amount": 500}, FULL])) == ["fraud", "ok"]


def test_tapped_values_are_taken_by_name(client, source):
    schema = Schema(taps=2, features=("amount",))
    source.model = fraud_model(fields=("amount[t-1]", "amount"), schema=schema)
    assert labels(client.post("/predict", json={"amount[t-1]": 500, "amount": 1})) == ["fraud"]


@pytest.mark.parametrize("partial", [{"amount": 5}, {"amount": 5, "card": {"country": None}}])
def test_field_that_requests_keep_lacking_is_warned_of_until_it_is_sent(client, partial):
    client.post("/predict", json=partial)
    assert client.get("/status").json()["warnings"] == []

    client.post("/predict", json=[partial] * 19)
    (warning,) = client.get("/status").json()["warnings"]
    assert "'card.country'" in warning
    assert "amount" not in warning
    assert "paretostream_lacking_fields 1.0" in client.get("/metrics").text

    client.post("/predict", json=FULL)
    assert client.get("/status").json()["warnings"] == []


def test_explain_names_the_winner_the_runner_up_and_the_value_that_decided(client):
    records = [{"amount": 500, "card": {"country": "SE"}}, FULL]
    plain = client.post("/predict?explain=false", json=records).json()["predictions"]
    explained = client.post("/predict?explain=true", json=records).json()["predictions"]

    fraud, ok = (prediction.pop("explanation") for prediction in explained)
    assert explained == plain
    assert (fraud["winner"]["label"], fraud["winner"]["bid"]) == ("fraud", 2)
    assert (fraud["runner_up"]["label"], ok["runner_up"]["label"]) == ("ok", "fraud")
    assert [(field["name"], field["value"]) for field in fraud["fields"]] == [("amount", 500)]


@pytest.mark.parametrize(
    ("flag", "records", "cause"), [("maybe", 1, "true or false"), ("true", 1001, "at most 1,000")]
)
def test_explain_refuses_a_bad_flag_and_too_many_records(client, flag, records, cause):
    response = client.post(f"/predict?explain={flag}", json=[FULL] * records)
    assert response.status_code == 422
    assert cause in response.json()["error"]
