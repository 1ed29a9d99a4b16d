import json

import pytest

from paretostream.log.embedded.database import Database
from paretostream.log.embedded.log import EmbeddedLog
from paretostream.log.embedded.writer import EmbeddedWriter
from paretostream.trainer.reporting.report import JoinCounts, Report
from tests.support.api import serving

ROW = b'{"amount": 1, "class": "ok"}'


def stored(log, topic="rows"):
    reader = log.reader(topic, None)
    values = [message.value for message in reader.poll(0)]
    reader.close()
    return values


@pytest.mark.parametrize(
    ("route", "topic"), [("/learn", "rows"), ("/test", "rows.test"), ("/labels", "rows.labels")]
)
def test_accepted_body_is_in_its_topic_when_the_answer_comes(client, source, log, route, topic):
    source.report = Report(state="idle", join=JoinCounts())
    response = client.post(route, content=ROW)

    assert (response.status_code, response.json()["records"]) == (202, 1)
    assert stored(log, topic) == [ROW]


def test_bad_line_is_stored_with_the_good_ones_for_the_trainer_to_count(client, log):
    body = b"\n".join([ROW, b'{"amount": ', ROW])
    response = client.post("/learn", content=body, headers={"content-type": "application/x-ndjson"})

    receipt = response.json()
    assert (response.status_code, receipt["records"], receipt["unreadable_lines"]) == (202, 2, 1)
    assert receipt["warning"].startswith("record 2 will be rejected: not valid JSON")
    assert stored(log) == [body]


@pytest.mark.parametrize(
    ("report", "warning"),
    [
        ({}, "record 1 will be rejected: no label in the field 'class'"),
        ({"settings": {"label": "to.be"}}, "record 2 will be rejected: no label in the field 'to"),
        ({"settings": {"label": "to.be", "where": (("kind", "a"),)}}, "none"),
        ({"join": JoinCounts()}, "none"),
        ({"state": "paused", "message": "learning is paused"}, "learning is paused"),
    ],
)
def test_sender_is_warned_of_rows_that_will_not_be_learned(client, source, report, warning):
    source.report = Report(**report)
    response = client.post("/learn", json=[{"kind": "a", "to": {"be": 1}}, {"kind": "b"}])

    assert response.status_code == 202
    assert response.json().get("warning", "none").startswith(warning)


def test_sender_is_warned_of_a_late_label_without_its_class(client, source):
    source.report = Report(state="idle", join=JoinCounts())
    receipt = client.post("/labels", json={"id": 1, "outcome": "fraud"}).json()

    assert "no label in the field 'class'" in receipt["warning"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "empty"),
        ("amount,class\n1,ok\n", 400, "Send records such as"),
        (ROW * 2, 400, "--data-binary"),
        (f'[{ROW.decode()}, {{"amount', 400, "not valid JSON"),
        (json.dumps({str(n): n for n in range(2000)}), 422, "1,024 fields"),
        (json.dumps({"note": "x" * (2 << 20)}), 400, "larger than 1 MiB"),
    ],
    ids=["empty", "csv", "curl -d", "cut array", "wide", "large"],
)
def test_body_without_a_usable_record_is_refused_and_not_stored(client, log, body, status, cause):
    response = client.post("/learn", content=body)

    assert response.status_code == status
    assert cause in response.json()["error"]
    assert stored(log) == []


def test_labels_are_refused_when_nothing_would_join_them(client, log):
    response = client.post("/labels", json={"id": 1, "class": "fraud"})

    assert response.status_code == 409
    assert "--label-id-field" in response.json()["error"]
    assert stored(log, "rows.labels") == []


def test_rows_are_refused_without_an_embedded_log(source):
    with serving(source) as client:
        response = client.post("/learn", content=ROW)
    assert response.status_code == 409
    assert "no embedded log" in response.json()["error"]


def test_replayed_rows_are_counted_and_never_stored_twice(client, log):
    def send(mark):
        return client.post("/learn", content=ROW, headers={"Paretostream-Replay": mark}).status_code

    assert [send(m) for m in ("a:0:1", "a:0:1", "a:1:2", "nonsense")] == [202, 409, 202, 422]
    assert client.get("/replays/a").json() == {"learn": 2, "test": 0}
    assert stored(log) == [ROW, ROW]


def test_full_backlog_asks_for_a_retry_that_succeeds_once_the_trainer_caught_up(source, tmp_path):
    log = EmbeddedLog(tmp_path / "log.sqlite", backlog_bytes=100)
    with serving(source, log.writer()) as client:
        assert client.post("/learn", content=ROW).status_code == 202
        refusal = client.post("/learn", content=ROW)
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "1")
        assert "backlog" in refusal.json()["error"]

        reader = log.reader("rows", None)
        assert len(reader.poll(0)) == 1
        reader.commit(reader.positions())
        assert client.post("/learn", content=ROW).status_code == 202


def test_full_disk_refuses_rows_while_predictions_go_on(source, log):
    database = Database(log.path)
    with database.transaction(write=False) as db:
        db.execute("PRAGMA max_page_count = 1")  # SQLite then fails just as on a full disk.
    with serving(source, EmbeddedWriter(database, 1 << 30)) as client:
        refusal = client.post("/learn", content=b"\n".join([ROW] * 5000))

        assert refusal.status_code == 503
        assert "disk is full" in refusal.json()["error"]
        assert client.post("/predict", content=ROW).status_code == 200
    assert stored(log) == []
