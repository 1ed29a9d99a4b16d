"""The River classifier: River's own checks, and agreement with the learner that it wraps."""

import copy
import pickle

import numpy as np
import pytest
from river import checks, compose, datasets, evaluate, metrics, preprocessing

from paretostream import load_model
from paretostream.errors import UserError
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from paretostream.river import SBBClassifier
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings


def messy_stream(count=700):
    """Labels in spells, a class and a field that come late, and values of every kind."""
    random, spell = np.random.default_rng(1), "a"
    for row in range(count):
        if random.random() < 0.15:
            spell = str(random.choice(["a", "b", "c"][: 2 + (row > 300)]))
        x = {
            "size": float(ord(spell) + random.normal()),
            "colour": spell if random.random() < 0.3 else f"shade {random.integers(9)}",
            "gap": [1, None, float("inf"), -float("nan"), "?", np.float32(0.1)][row % 6],
            "id": row,
        }
        if row > 200 and row % 3:
            x["user"] = {"tags": [0] * (row % 4), 7: True}
        yield x, spell


@pytest.mark.parametrize(
    "check", list(checks.yield_checks(SBBClassifier())), ids=lambda check: check.__name__
)
def test_rivers_checks_pass(check):
    check(SBBClassifier())


@pytest.mark.parametrize(
    ("learning", "reading"),
    [
        ({}, {}),
        ({"seed": 3}, {"categorical": ("gap",), "ignore": ("user",)}),
        ({}, {"taps": 2, "tap_labels": True}),
        ({"objective": "accuracy"}, {}),
        ({"positive": "b", "max_fpr": 0.05}, {}),
        ({"profile": "paper", "warmup": 50, "increment": 4.0}, {}),
    ],
    ids=str,
)
def test_it_answers_as_the_served_champion_and_ends_in_the_learners_state(learning, reading):
    model, schema = SBBClassifier(**learning, **reading), Schema(**reading)
    learner, answered = Learner(Settings(**learning), schema), 0
    for x, y in messy_stream():
        if champion := learner.champion():
            row = learner.taps.peek(from_records([x], schema, labelled=False).batch)
            served, scores = champion.predict(row), model.predict_proba_one(x)
            assert [scores[label] for label in champion.classes] == pytest.approx(
                served.scores[0], abs=1e-4
            )
            best, second = np.sort(served.bids[0] + champion.offsets)[:-3:-1]
            if not 0 < best - second < 1e-4:
                assert model.predict_one(x) == champion.classes[served.labels[0]]
                answered += 1
        model.learn_one(x, y)
        learner.learn(from_records([x | {"class": y}], schema, labelled=True).batch)
    assert answered > 600
    assert model._learner.digest() == learner.digest()


def test_it_learns_in_a_pipeline_under_progressive_validation():
    model = compose.Discard("is_popular") | preprocessing.StandardScaler() | SBBClassifier()
    metric = metrics.Accuracy() + metrics.LogLoss()
    accuracy, loss = evaluate.progressive_val_score(datasets.Phishing(), model, metric).get()
    assert accuracy > 0.85
    assert loss < 0.45


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    rows, model = list(messy_stream()), SBBClassifier()
    for x, y in rows[:350]:
        model.learn_one(x, y)
    twin = duplicate(model)
    for x, y in rows[350:]:
        assert twin.predict_proba_one(x) == model.predict_proba_one(x)
        twin.learn_one(x, y)
        model.learn_one(x, y)


def test_before_a_champion_it_answers_with_the_labels_so_far():
    model = SBBClassifier()
    assert (model.predict_one({"x": 1}), model.predict_proba_one({"x": 1})) == (None, {})
    for label in "aaab":
        model.learn_one({"x": 1}, label)
    assert model.predict_proba_one({"x": 1}) == {"a": 0.75, "b": 0.25}
    with pytest.raises(UserError, match="no model yet"):
        model.explain()


@pytest.mark.parametrize("labels", [(False, True), (np.int8(4), 2.5), (("a", 1), ("a", 2))])
def test_labels_come_back_as_given_and_a_field_may_be_called_class(labels):
    model = SBBClassifier()
    for row in range(100):
        model.learn_one({"class": row % 2}, labels[row % 2])
    assert all(model.predict_one({"class": n}) is labels[n] for n in (0, 1))


def test_a_record_that_is_changed_in_place_is_read_again():
    model, x = SBBClassifier(), {}
    for row in range(100):
        x["x"] = row % 2
        model.learn_one(x, row % 2)
    x["x"] = 0
    assert model.predict_one(x) == 0


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ({"x": 1}, None, "y is missing"),
        ({"x": 1}, float("nan"), "y is missing"),
        ({"class": 1}, "a", "rename the field"),
        ({"x" * 300: 1}, "a", "name is longer"),
    ],
)
def test_a_bad_row_is_refused_and_changes_nothing(x, y, message):
    model = SBBClassifier()
    model.learn_one({"x": 0}, "a")
    before = pickle.dumps(model)
    with pytest.raises(UserError, match=message):
        model.learn_one(x, y)
    assert pickle.dumps(model) == before


def test_a_bad_parameter_is_named_as_python_spells_it():
    with pytest.raises(UserError, match=r"^tap_stride must"):
        SBBClassifier(tap_stride=0)


def test_the_saved_champion_gives_the_same_answers(tmp_path):
    model, records = SBBClassifier(), [x for x, _ in messy_stream(50)]
    for x, y in messy_stream():
        model.learn_one(x, y)
    model.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.predict(records).tolist() == list(map(model.predict_one, records))
