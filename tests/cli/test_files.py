"""`train`, `predict` and `evaluate`, as a user runs them."""

import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from paretostream.errors import UserError
from paretostream.model.file import load, save
from paretostream.model.model import Decision
from paretostream.records.shuffle import permutation
from tests.support.commands import invoke, run


def trained(frame, folder, *options):
    frame.to_csv(folder / "train.csv", index=False)
    run("train", folder / "train.csv", "--model", folder / "model.json", *options)
    return folder / "model.json"


def predicted(model, frame, folder):
    frame.to_csv(folder / "new.csv", index=False)
    return pd.read_csv(io.StringIO(run("predict", model, folder / "new.csv")), dtype=str)


@pytest.fixture(scope="module")
def claims():
    random = np.random.default_rng(0)
    amount, town = random.uniform(0, 100, 1500).round(2), random.choice(["a", "b", "c"], 1500)
    age = np.where(random.random(1500) < 0.2, np.nan, random.integers(18, 90, 1500))
    label = np.where(amount > 80, "-1", "- 50000")
    return pd.DataFrame({"amount": amount, "town": town, "age": age, "class": label})


@pytest.fixture(scope="module")
def model(claims, tmp_path_factory):
    return trained(claims, tmp_path_factory.mktemp("model"))


def test_csv_json_lines_and_parquet_give_the_same_model(claims, tmp_path):
    claims = claims.assign(**{"class": (claims["class"] == "-1").astype(int)})
    expected = trained(claims, tmp_path).read_bytes()
    claims.iloc[:, ::-1].to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    claims.to_parquet(tmp_path / "rows.parquet")
    for name in ("rows.jsonl", "rows.parquet"):
        run("train", tmp_path / name, "--model", tmp_path / "other.json")
        assert (tmp_path / "other.json").read_bytes() == expected


def test_shuffle_learns_the_rows_in_the_shared_permutation(claims, tmp_path):
    shuffled = trained(claims, tmp_path, "--shuffle", "--seed", 3).read_bytes()
    in_order = claims.iloc[permutation(len(claims), 3)]
    assert trained(in_order, tmp_path, "--seed", 3).read_bytes() == shuffled


def test_paper_profile_takes_its_schedule_from_the_file(claims, tmp_path):
    def figures(*options):
        command = ("train", tmp_path / "rows.csv", "--model", tmp_path / "m.json", "--json")
        return json.loads(run(*command, "--profile", "paper", "--increment", 5, *options))

    claims.to_csv(tmp_path / "rows.csv", index=False)
    implied = figures()
    assert implied["rows"] == 1500
    assert implied["model_version"] == figures("--stream-rows", 1500)["model_version"]
    assert implied["model_version"] != figures("--stream-rows", 500)["model_version"]


def test_page_gp_with_taps_predicts_from_the_file_s_history(tmp_path):
    signal = np.random.default_rng(0).choice([-1, 1], 600)
    frame = pd.DataFrame({"x": signal, "class": np.roll(signal, 2)})
    model = trained(frame, tmp_path, "--learner", "page-gp", "--taps", 2, "--tap-stride", 2)
    answers = predicted(model, frame[["x"]], tmp_path)["prediction"].astype(int)
    assert (answers == frame["class"])[2:].all()


def test_tapped_labels_come_from_the_file_even_if_the_last_is_missing(tmp_path):
    frame = pd.DataFrame({"x": 0, "class": ["up", "down"] * 500})
    model = trained(frame, tmp_path, "--tap-labels")
    new = pd.DataFrame({"x": 0, "class": ["up", "up", "down", None]})
    assert list(predicted(model, new, tmp_path)["prediction"][1:]) == ["down", "down", "up"]


def test_predict_gives_unchanged_labels_whatever_the_columns_order_or_case(model, claims, tmp_path):
    answers = predicted(model, claims, tmp_path)
    assert (answers["prediction"] == claims["class"]).mean() > 0.9
    assert np.allclose(answers[["p_-1", "p_- 50000"]].astype(float).sum(axis=1), 1)
    other = claims.drop(columns="class").iloc[:, ::-1].rename(columns=str.upper).assign(note="x")
    assert predicted(model, other, tmp_path).equals(answers)


def test_predict_answers_every_row_though_where_chose_those_to_learn(claims, tmp_path):
    model = trained(claims, tmp_path, "--where", "town=a")
    assert len(predicted(model, claims, tmp_path)) == len(claims)
    report = json.loads(run("evaluate", model, tmp_path / "new.csv", "--json"))
    assert report["rows"] == (claims["town"] == "a").sum()


def test_evaluate_agrees_with_predict_and_reports_alerts(model, claims, tmp_path):
    loaded = load(model)
    alerting = replace(loaded, decision=Decision(positive=loaded.classes.index(-1)))
    save(alerting, tmp_path / "alerting.json")
    alerts = predicted(tmp_path / "alerting.json", claims, tmp_path)["prediction"] == "-1"
    positive = claims["class"] == "-1"
    command = ("evaluate", tmp_path / "alerting.json", tmp_path / "new.csv")
    report = json.loads(run(*command, "--json"))
    assert report["confusion"]["-1"]["-1"] == (alerts & positive).sum()
    assert report["alerts"] == {
        "positive": -1,
        "max_fpr": None,
        "fpr": pytest.approx(alerts[~positive].mean()),
        "precision": pytest.approx(positive[alerts].mean()),
        "recall": pytest.approx(alerts[positive].mean()),
        "alert_rate": pytest.approx(alerts.mean()),
    }
    assert f"alert rate {alerts.mean():.2%}" in run(*command)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--label", "amount"), "distinct labels"),
        (("--label", "amount", "--learner", "page-gp"), "distinct labels"),
        (("--where", "class=-1"), "needs two classes"),
        (("--where", "town=z"), "no rows"),
        (("--positive", "fraud"), "--positive 'fraud' is none of the classes"),
        (("--label", "amount", "--profile", "paper"), "train.csv: more than 256 distinct labels"),
        (("--where", "town"), "FIELD=VALUE"),
        (("--window", "lots"), "--window"),
        (("--block-size", "9"), "needs --learner page-gp"),
        (("--learner", "page-gp", "--no-pareto"), "--pareto has no use"),
    ],
)
def test_refused_training_names_the_cause_and_keeps_the_old_model(options, cause, claims, tmp_path):
    (tmp_path / "model.json").write_text("old")
    with pytest.raises(UserError, match=cause):
        trained(claims, tmp_path, *options)
    assert (tmp_path / "model.json").read_text() == "old"


def test_training_warns_of_a_leak_and_of_labels_that_look_alike(claims, tmp_path, caplog):
    leaky = claims.assign(amount=0, refund=(claims["class"] == "-1") * 5)
    trained(leaky, tmp_path)
    assert ["'refund' is a likely leak" in line for line in caplog.messages] == [True]
    claims.assign(**{"class": ["ok", "OK", "bad"] * 500}).to_csv(tmp_path / "a.csv", index=False)
    done = invoke("train", tmp_path / "a.csv", "--model", tmp_path / "m")
    assert "the labels 'OK', 'ok' look alike" in done.stderr


def test_too_many_tapped_fields_are_refused(claims, tmp_path):
    wide = claims.assign(**{f"x{n}": 1 for n in range(20)})
    with pytest.raises(UserError, match="1,024 fields, taps included"):
        trained(wide, tmp_path, "--taps", 64)


@pytest.mark.parametrize(
    ("rows", "record"),
    [
        pytest.param(2000, '{"u%d":1,"class":1}', id="in one chunk"),
        pytest.param(50_000, '{"u%d":1,"class":1}', id="short records"),
        pytest.param(2000, '{"seen":{"u%d":1},"class":1}', id="nested"),
        pytest.param(2000, '{"u%d":1,"class":1}' + " " * 2000, id="a few in each chunk"),
    ],
)
def test_ids_as_keys_are_refused_before_any_row_is_learned(rows, record, tmp_path, monkeypatch):
    monkeypatch.setattr("paretostream.sbb.learner.compile_kernels", lambda _: None)
    monkeypatch.setattr("paretostream.sbb.learner.Learner.learn", lambda *_: pytest.fail("learned"))
    (tmp_path / "rows.jsonl").write_text("\n".join(record % n for n in range(rows)))
    with pytest.raises(UserError, match=r"rows\.jsonl: more than 1,024 fields"):
        run("train", tmp_path / "rows.jsonl", "--model", tmp_path / "model.json")


def test_ids_as_labels_are_refused_by_evaluate_and_explain(model, claims, tmp_path):
    claims.assign(**{"class": range(len(claims))}).to_csv(tmp_path / "ids.csv", index=False)
    for command in (["evaluate", model], ["explain", model, "--data"]):
        with pytest.raises(UserError, match="more than 1,024 distinct labels"):
            run(*command, tmp_path / "ids.csv")


@pytest.mark.parametrize("spelling", [("False", "True"), ("FALSE", "TRUE")])
def test_booleans_in_json_and_as_csv_saves_them_are_the_same_classes(spelling, claims, tmp_path):
    rows = claims.assign(**{"class": claims["amount"] > 80})
    saved = rows.assign(**{"class": np.take(spelling, rows["class"])})
    files = tmp_path / "rows.jsonl", tmp_path / "rows.csv"
    rows.to_json(files[0], orient="records", lines=True)
    saved.to_csv(files[1], index=False)
    model = tmp_path / "model.json"
    for file, labels in zip(files, (("false", "true"), spelling), strict=True):
        run("train", file, "--model", model, "--positive", "True")
        first, second = (json.loads(run("evaluate", model, each, "--json")) for each in files)
        assert first == second
        assert first["alerts"]["recall"] == first["classes"][labels[1]]["dr"] > 0.9
        assert set(predicted(model, rows, tmp_path)["prediction"]) == set(labels)
        assert set(json.loads(run("inspect", file, "--json"))["labels"]) == set(labels)


def test_model_may_not_overwrite_its_training_data(claims, tmp_path):
    with pytest.raises(UserError, match="overwrite the training data"):
        trained(claims, tmp_path, "--model", tmp_path / "train.csv")


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_file_without_the_model_s_columns_prints_one_line_and_no_rows(name, model, tmp_path):
    (tmp_path / name).write_text('{"other":1}\n' if name.endswith("l") else "other,more\n1,2\n")
    command = [sys.executable, "-m", "paretostream", "predict", model, tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert name in line
    assert "'amount'" in line


def test_help_loads_no_compiler_file_reader_or_extra():
    code = "import sys, paretostream.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "pyarrow", "duckdb", "kafka", "sklearn", "river"} & set(loaded)


def test_a_file_sorted_by_its_telling_field_is_refused_unless_shuffled(tmp_path):
    amount = np.arange(1000)
    rows = pd.DataFrame({"amount": amount, "x": amount % 2, "class": amount > 800})
    with pytest.raises(UserError, match=r"'amount' left out.*--shuffle"):
        trained(rows, tmp_path)
    assert "amount" in load(trained(rows, tmp_path, "--shuffle")).fields


def test_a_class_that_is_not_learned_is_named(claims, tmp_path):
    pd.concat([claims, claims.head(1).assign(**{"class": "slip"})]).to_csv(tmp_path / "rows.csv")
    done = invoke("train", tmp_path / "rows.csv", "--model", tmp_path / "model.json")
    assert "never answers 'slip'" in done.stderr


def test_positive_takes_a_label_as_the_file_spells_it(tmp_path):
    x = np.random.default_rng(0).random(300)
    rows = pd.DataFrame({"x": x, "class": (x > 0.7) * 1.0})
    options = "--positive", "1.0", "--max-fpr", "0.1", "--increment", "500"
    model = load(trained(rows, tmp_path, *options))
    assert model.classes[model.decision.positive] == 1.0
