"""`load_model`, the ways out of Python, and the package without its extras."""

import doctest
import io
import pickle
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from paretostream import SBBClassifier, load_model
from paretostream.adapters import river, sklearn
from paretostream.errors import UserError
from tests.support.commands import run


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.fixture
def saved(X, y, tmp_path):
    SBBClassifier().fit(X, y).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize("options", ["", "--taps 2", "--tap-labels", "--learner page-gp"])
def test_a_frame_is_answered_as_its_file_is(options, payments, tmp_path):
    data, path, rows = tmp_path / "rows.csv", tmp_path / "model.json", payments[:400].copy()
    rows["outcome"] = np.where(rows["amount"].shift().rolling(2).max() > 150, "after", "ok")
    rows.to_csv(data, index=False)
    run("train", data, "--model", path, "--label", "outcome", *options.split())
    expected = pd.read_csv(io.StringIO(run("predict", path, data)))

    model, frame = load_model(path), rows[rows.columns[::-1]]

    assert any("[t-" in field for field in model.fields) == ("--tap" in options)
    probabilities = np.column_stack([expected.filter(like=label) for label in model.classes_])
    for table in frame, pl.from_pandas(frame), pa.Table.from_pandas(frame):
        assert model.predict(table).tolist() == expected["prediction"].tolist()
        assert model.predict_calibrated_proba(table) == pytest.approx(probabilities, abs=1e-4)


def test_records_and_a_pickled_copy_give_the_estimators_answers(saved, X, y):
    fitted, loaded = SBBClassifier().fit(X, y), pickle.loads(pickle.dumps(load_model(saved)))
    assert loaded.classes_.tolist() == fitted.classes_.tolist()
    assert np.array_equal(loaded.predict_proba(X.to_dict("records")), fitted.predict_proba(X))
    assert loaded.score(X, y) == fitted.score(X, y)
    assert loaded.predict([]).shape == loaded.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_a_model_fitted_on_an_array_reads_arrays(convert, tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 12))
    fitted = SBBClassifier().fit(X, X[:, 11] > X[:, 2])
    fitted.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert np.array_equal(loaded.predict(convert(X)), fitted.predict(X))
    with pytest.raises(UserError, match=r"lacks columns.*'x11'"):
        loaded.predict(convert(X[:, :11]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.drop(columns="amount"), "lacks columns that the model reads: 'amount'"),
        (lambda X: X.to_numpy(), "reads fields by name"),
        (lambda X: [{"amount": 1}, {"AMOUNT": 1}], "record 1: no known field"),
        (lambda X: pl.from_pandas(X).lazy(), "collect it first"),
        (lambda X: {"amount": 1}, "not one mapping"),
    ],
)
def test_rows_that_would_be_misread_are_refused(spoil, message, saved, X):
    with pytest.raises(UserError, match=message):
        load_model(saved).predict(spoil(X))


def test_explain_and_export_give_what_the_commands_print(saved, X):
    model = load_model(saved)
    assert model.explain().strip() == run("explain", saved).strip()
    assert model.export("python") == run("export", saved, "--to", "python")
    database = sqlite3.connect(":memory:")
    X.to_sql("payments", database)
    answers = pd.read_sql(model.export("sql", table="payments", keep="id"), database)
    database.close()
    assert answers.sort_values("id")["prediction"].tolist() == model.predict(X).tolist()


def test_without_the_extras_a_model_loads_and_the_classifiers_say_what_to_install(saved):
    result = python(f"""
import sys
sys.modules["sklearn"] = sys.modules["river"] = sys.modules["pandas"] = None
import paretostream
print(paretostream.load_model({str(saved)!r}).predict([{{"amount": 400, "country": "DE"}}])[0])
for statement in "from paretostream import SBBClassifier", "import paretostream.river":
    try:
        exec(statement)
    except ImportError as error:
        print(error)
""")
    label, first, second = result.stdout.splitlines()
    assert label == "fraud"
    assert "pip install scikit-learn" in first
    assert "pip install river" in second


@pytest.mark.parametrize("module", [sklearn, river])
def test_the_docstring_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
