import json
import shlex

import pytest

from paretostream.errors import UserError
from tests.support.commands import run
from tests.support.service import json_lines

ROWS = [
    {"id": f"p{n}", "at": 1.7e9 + n, "amount": n * 37 % 101, "class": "ok" if n % 20 else "fraud"}
    | ({} if n % 20 else {"refund": {"sum\x1b[2J": 5}})
    for n in range(1000)
]


def inspect(*arguments):
    return run("inspect", *arguments)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "rows.jsonl").write_bytes(json_lines(ROWS))
    return tmp_path / "rows.jsonl"


def test_file_shows_its_fields_labels_and_suspects(file):
    found = json.loads(inspect(file, "--json"))
    assert found["labels"] == {"ok": 950, "fraud": 50}
    assert found["likely_leaks"] == ["refund.sum\x1b[2J"]
    assert (found["likely_ids"], found["likely_timestamps"]) == (["id"], ["at"])
    assert found["fields"][-1]["missing"] == 0.95


def test_suggested_options_leave_the_suspects_out(file):
    options = shlex.split(json.loads(inspect(file, "--json"))["command"])[2:]
    found = json.loads(inspect(file, *options, "--json"))
    assert [field["name"] for field in found["fields"]] == ["amount", "id"]


def test_names_do_not_steer_the_terminal(file):
    text = inspect(file)
    assert "\x1b" not in text
    assert r"refund.sum\x1b[2J" in text


def test_wrong_label_gets_a_list_of_likely_ones(file):
    assert "Give --label 'class'" in inspect(file, "--label", "outcome")


def test_topic_shows_the_same_as_its_file_and_counts_bad_records(file, mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [json_lines(ROWS), b"{oops"])
    found = json.loads(inspect(*mock_broker.arguments, "--topic", topic, "--json"))
    expected = json.loads(inspect(file, "--json"))
    assert sum(found.pop("rejected").values()) == 1
    assert f"--topic {topic}" in found.pop("command")
    assert found.items() <= expected.items()


def test_avro_topic_is_named_as_such(mock_broker):
    topic = mock_broker.topic()
    mock_broker.produce(topic, [b"\0\0\0\0\x2a\x06foo\x02"])
    with pytest.raises(UserError, match="Avro or Protobuf"):
        inspect(*mock_broker.arguments, "--topic", topic)
