"""One run of the whole stack with its scale profile, looked at from every side."""

import json
import re
from contextlib import closing

import pytest

from deploy import dashboard
from tests.support.compose import ROOT, Stack, resolve
from tests.support.kafka import MockBroker

SHUTTLE_ROWS = 43_500


@pytest.fixture(scope="module")
def broker():
    with closing(MockBroker()) as mock:
        yield mock


@pytest.fixture(scope="module")
def stack(broker, tmp_path_factory):
    services = resolve("scale", rate="10000")
    with Stack(services, broker.bootstrap, tmp_path_factory.mktemp("stack")) as stack:
        stack.run("token")
        stack.start_prometheus()
        for name in ("trainer", "replica", "scorer"):
            stack.start(name)
        stack.run("producer")
        yield stack


@pytest.fixture(scope="module")
def token(stack):
    return stack.path("trainer", "/secrets/token").read_text()


@pytest.fixture(scope="module")
def trainer(stack, token):
    client = stack.client("trainer", token)
    stack.wait_until(lambda: client.get("/status").json()["rows_learned"] >= SHUTTLE_ROWS)
    return client


@pytest.fixture(scope="module")
def record(stack, broker):
    topic = stack.services["trainer"]["environment"]["PARETOSTREAM_TOPIC"]
    return json.loads(broker.messages(topic)[0].value.splitlines()[0])


@pytest.fixture(scope="module")
def query(stack):
    prometheus = stack.client("prometheus")

    def ask(expression):
        # Grafana makes this four scrape intervals.
        expression = expression.replace("$__rate_interval", "8s")
        response = prometheus.get("/api/v1/query", params={"query": expression})
        if response.status_code == 503:
            return []
        assert response.status_code == 200, response.text
        return [row for row in response.json()["data"]["result"] if row["value"][1] != "NaN"]

    return ask


def test_the_trainer_learns_the_replay_and_scores_the_test_rows(stack, trainer):
    stack.wait_until(lambda: (trainer.get("/status").json()["test_avg_dr"] or 0) > 0.5)
    status = trainer.get("/status").json()
    assert (status["rows_learned"], status["rows_rejected"]) == (SHUTTLE_ROWS, 0)


def test_a_second_up_sends_nothing_twice(stack, broker):
    topic = stack.services["trainer"]["environment"]["PARETOSTREAM_TOPIC"]
    stack.run("producer")
    assert sum(len(sent.value.splitlines()) for sent in broker.messages(topic)) == SHUTTLE_ROWS


@pytest.mark.parametrize("name", ["trainer", "replica"])
def test_the_token_guards_all_but_the_health_check(stack, name):
    stranger = stack.client(name)
    stack.wait_until(lambda: stranger.get("/health/live"))
    assert stack.healthy(name)
    assert stranger.get("/metrics").status_code == 401


def test_a_replica_answers_as_the_trainer_does(stack, trainer, token, record):
    replica = stack.client("replica", token)

    def agreed():
        answer = trainer.post("/predict", json=record).json()
        return replica.post("/predict", json=record).json() == answer and answer

    assert len(stack.wait_until(agreed)["predictions"]) == 1


def test_the_scorer_classifies_the_replay(stack, trainer, broker):
    output = stack.services["scorer"]["command"][-1]
    first = stack.wait_until(lambda: broker.messages(output))[0]
    assert json.loads(first.value.splitlines()[0])["model_version"]


def test_prometheus_gets_in_with_the_token(stack, query):
    def jobs_up():
        return {row["metric"]["job"] for row in query("up == 1")}

    assert stack.wait_until(lambda: jobs_up() == {"trainer", "replica"})


def test_every_panels_query_has_data(stack, trainer, record, query):
    panels = json.loads(dashboard.FILE.read_text())["panels"]
    for expression in (target["expr"] for panel in panels for target in panel["targets"]):
        # Rates and latencies exist only while there are requests.
        assert stack.wait_until(
            lambda e=expression: trainer.post("/predict", json=record) and query(e)
        )


def test_every_metric_and_state_in_the_alerts_is_one_that_the_service_has(trainer):
    rules = (ROOT / "deploy" / "prometheus" / "alerts.yml").read_text()
    metrics = trainer.get("/metrics").text
    missing = set(re.findall(r"paretostream_\w+", rules)) - set(re.findall(r"TYPE (\w+)", metrics))
    # Only a trainer with late labels has this one.
    assert missing == {"paretostream_events_waiting"}
    states = re.search(r'state=~"(.*?)"', rules)[1].split("|")
    assert set(states) <= set(re.findall(r'state="(\w+)"', metrics))
