"""The scikit-learn classifiers, as that library and its users drive them."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from paretostream import PageGPClassifier, SBBClassifier
from paretostream.errors import UserError
from tests.support.commands import run

ESTIMATORS = [SBBClassifier(), PageGPClassifier(block_selections=20)]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_column_names_are_held_to(estimator):
    estimator_checks.check_dataframe_column_names_consistency("estimator", estimator)


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (SBBClassifier(), "--shuffle"),
        (SBBClassifier(shuffle=False, random_state=5), "--seed 5"),
        (SBBClassifier(categorical=[3], ignore="c*"), "--shuffle --categorical age --ignore c*"),
        (SBBClassifier(profile="paper", increment=5), "--shuffle --profile paper --increment 5"),
        (PageGPClassifier(block_size=500), "--shuffle --learner page-gp --block-size 500"),
    ],
    ids=str,
)
def test_fit_writes_the_file_that_train_does(estimator, options, payments, X, y, tmp_path):
    data, trained, fitted = (tmp_path / name for name in ("rows.csv", "train.json", "fit.json"))
    payments.to_csv(data, index=False)
    run("train", data, "--model", trained, "--label", "outcome", *options.split())
    estimator.fit(X, y).save(fitted)
    assert fitted.read_text() == trained.read_text()


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.convert_dtypes(),
        lambda X: X.astype({"country": "category", "age": "category"}),
        lambda X: X.astype(object).where(X.notna(), None),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.fillna(np.inf),
        pl.from_pandas,
        lambda X: pl.from_pandas(X).cast({"country": pl.Categorical, "age": pl.Int32}),
    ],
)
def test_every_kind_of_frame_gives_one_model(convert, X, y):
    expected = SBBClassifier().fit(X, y).predict_proba(X)
    other = convert(X)
    assert np.array_equal(SBBClassifier().fit(other, y).predict_proba(other), expected)
    assert balanced_accuracy_score(y, np.unique(y)[expected.argmax(axis=1)]) > 0.97


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("arrange", [np.ascontiguousarray, np.asfortranarray, np.fliplr])
def test_arrays_of_floats_are_read_as_any_other_table(dtype, arrange):
    random = np.random.default_rng(0)
    X = random.normal(size=(20_000, 6)).astype(dtype)
    gaps = random.random(X.shape) < 0.1
    X[gaps] = random.choice([np.nan, -np.nan, np.inf, -np.inf], gaps.sum())
    y = (X[:, 0] > 0.5) * 2 + gaps[:, 4]
    X = arrange(X)
    model = SBBClassifier().fit(X[:2000], y[:2000])
    assert np.array_equal(model.predict_proba(X), model.predict_proba(X.astype(object)))
    assert np.array_equal(model.predict(X), model.predict(X.tolist()))


def test_threads_may_share_a_model():
    X, y = load_digits(return_X_y=True)
    model, parts = SBBClassifier().fit(X, y), [X[first::8].astype(int) for first in range(8)] * 20
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(model.predict_proba, parts))
    for part, answer in zip(parts, answers, strict=True):
        assert np.array_equal(answer, model.predict_proba(part.astype(float)))


def test_rows_sorted_by_class_are_learned_as_well_as_any():
    X, y = load_digits(return_X_y=True)
    order = np.argsort(y[::2], kind="stable")
    assert SBBClassifier().fit(X[::2][order], y[::2][order]).score(X[1::2], y[1::2]) > 0.88


def test_partial_fit_in_any_pieces_equals_fit_in_order(X, y):
    model = SBBClassifier()
    for start, stop in [(0, 1), (1, 7), (7, 900), (900, None)]:
        model.partial_fit(X[start:stop], y[start:stop])
    assert model.explain() == SBBClassifier(shuffle=False).fit(X, y).explain()


def test_classes_may_arrive_late(X, y):
    model = SBBClassifier().partial_fit(X[y == "ok"][:50], y[y == "ok"][:50])
    assert model.predict(X[:2]).tolist() == ["ok", "ok"]
    model.partial_fit(X[y != "fraud"], y[y != "fraud"], classes=["never"])
    assert model.classes_.tolist() == ["never", "ok", "review"]
    model.partial_fit(X, y)
    assert model.classes_.tolist() == ["fraud", "never", "ok", "review"]
    assert not model.predict_proba(X)[:, 1].any()
    assert balanced_accuracy_score(y, model.predict(X)) > 0.95


def test_calibrated_probabilities_follow_the_class_frequencies():
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.03
    X = random.normal(y, 1)[:, np.newaxis]
    model = SBBClassifier().fit(X, y)
    assert model.predict_calibrated_proba(X)[:, 1].mean() == pytest.approx(0.03, abs=0.01)
    assert model.predict_proba(X)[:, 1].mean() > 0.3


def test_importances_let_scikit_learn_select_the_columns_that_matter(X, y):
    X.insert(1, "noise", np.random.default_rng(0).random(len(X)))
    selector = SelectFromModel(SBBClassifier(), threshold=0.02).fit(X, y)
    assert selector.get_feature_names_out().tolist() == ["country", "amount", "age"]


@pytest.mark.parametrize(
    ("labels", "dtype"), [((False, True), "boolean"), ((2**62, 2**62 + 1), "Int64")]
)
def test_labels_come_back_as_given(labels, dtype):
    X = np.arange(100)[:, np.newaxis] % 2
    answers = SBBClassifier().fit(X, pd.Series(labels * 50, dtype=dtype)).predict([[0], [1]])
    assert repr(answers.tolist()) == repr(list(labels))


def test_a_refused_partial_fit_changes_nothing(X, y):
    model = SBBClassifier().partial_fit(X, y)
    before = model.explain()
    with pytest.raises(UserError, match="more than 256 classes"):
        model.partial_fit(X, [f"class {row % 255}" for row in range(len(X))])
    assert model.explain() == before


def test_grid_search_over_a_pipeline(X, y):
    scale = make_column_transformer(
        (StandardScaler(), ["amount"]), remainder="passthrough", verbose_feature_names_out=False
    )
    pipeline = make_pipeline(scale.set_output(transform="pandas"), SBBClassifier())
    grid = {"sbbclassifier__ignore": ["amount", None], "sbbclassifier__window": np.array([999])}
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=3).fit(X, y)
    assert search.best_params_["sbbclassifier__ignore"] is None
    assert search.best_score_ > 0.95


def test_a_model_mapped_from_disk_goes_on_learning(X, y, tmp_path):
    model = SBBClassifier().partial_fit(X[:700], y[:700])
    joblib.dump(model, tmp_path / "model.joblib")
    twin = joblib.load(tmp_path / "model.joblib", mmap_mode="r")
    first, second = (m.partial_fit(X[700:], y[700:]).predict_proba(X) for m in (model, twin))
    assert np.array_equal(first, second)


def test_a_column_may_be_called_class_and_id_may_be_a_feature():
    y = np.arange(200) % 4
    X = pd.DataFrame({"class": y % 2, "id": y // 2})
    assert SBBClassifier(id_field=None).fit(X, y).score(X, y) == 1
    assert SBBClassifier().fit(X, y).score(X, y) == 0.5


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"ignore": ["amuont"]}, "^ignore names no column of X: 'amuont'"),
        ({"categorical": [4]}, "^categorical names no column"),
        ({"window": "wide"}, "^window: "),
        ({"max_fpr": 0.01}, "^max_fpr needs positive"),
        ({"random_state": -1}, "^random_state must be"),
        ({"positive": "frod", "max_fpr": 0.01}, "^positive='frod' is not among"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message, X, y):
    with pytest.raises(UserError, match=message):
        SBBClassifier(**parameters).fit(X, y)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_a_failed_fit_leaves_no_stale_model(estimator, X, y):
    model = clone(estimator).fit(X, y)
    y[3] = None
    with pytest.raises(UserError, match="missing"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_too_many_columns_are_refused_in_pythons_words(estimator):
    with pytest.raises(UserError, match="leave some out with ignore or features"):
        clone(estimator).fit(np.ones((4, 1025)), [0, 1, 0, 1])
