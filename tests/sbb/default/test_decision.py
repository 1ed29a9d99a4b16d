"""Probabilities, the accuracy objective and the false-alarm budget."""

import numpy as np
import pytest

from benchmarks.learner.runs import answers_of
from benchmarks.problems import as_batch
from paretostream.errors import UserError
from paretostream.sbb.default.decision import upper_quantile
from paretostream.sbb.default.state import HELD_OUT
from paretostream.sbb.settings import Settings


def overlapping(seed, rows, share=0.02):
    random = np.random.default_rng(seed)
    labels = (random.random(rows) < share).astype(int)
    return as_batch(random.normal(size=(4, rows)) + labels, labels)


TRAIN, TEST = overlapping(0, 100_000), overlapping(1, 200_000)


def test_probabilities_follow_the_stream_and_scores_treat_classes_alike(taught):
    model = taught(TRAIN).champion()
    prediction, rare = model.predict(TEST), model.classes.index(1)
    assert prediction.probabilities[:, rare].mean() == pytest.approx(0.02, rel=0.15)
    by_class = [prediction.scores[TEST.labels == label, rare].mean() for label in (0, 1)]
    assert np.mean(by_class) == pytest.approx(0.5, abs=0.04)


def test_the_accuracy_objective_makes_fewer_errors(taught):
    balanced, accurate = (
        np.mean(answers_of(taught(TRAIN, objective=objective).champion(), TEST) != TEST.labels)
        for objective in ("balanced", "accuracy")
    )
    assert accurate < 0.02 < 0.1 < balanced


@pytest.mark.parametrize("budget", [0.01, 0.001])
def test_a_budget_is_kept_on_later_rows_as_champions_change(taught, budget):
    learner, versions = taught(positive="1", max_fpr=budget), set()
    for part in TRAIN.slices(25_000):
        learner.learn(part)
        alerts = answers_of(learner.champion(), TEST) == 1
        assert 0.4 * budget < alerts[TEST.labels == 0].mean() < 1.6 * budget
        versions.add(learner.champion().version)
    assert len(versions) > 1
    assert alerts[TEST.labels == 1].mean() > {0.01: 0.33, 0.001: 0.1}[budget]


def test_rows_that_set_the_threshold_are_negatives_and_never_points(taught):
    arrays = taught(TRAIN, positive="1", max_fpr=0.01).snapshot().arrays
    held = np.flatnonzero(arrays["points.places"] == HELD_OUT)
    assert len(held) == 20_000
    assert len(set(arrays["window.slots"]["label"][held])) == 1
    assert not np.isin(arrays["points.slots"][arrays["points.labels"] >= 0], held).any()


@pytest.mark.parametrize("options", [{}, {"positive": "1", "max_fpr": 0.01}])
def test_asking_for_champions_on_the_way_does_not_change_the_last(taught, options):
    watched, rows = taught(**options), TRAIN.take(slice(20_000))
    for part in rows.slices(173):
        watched.learn(part)
        watched.champion()
    assert watched.champion().version == taught(rows, **options).champion().version


def test_a_quantile_rarer_than_the_sample_lies_beyond_it():
    values, weights = np.arange(100.0), np.ones(100)
    assert upper_quantile(values, weights, 0.051) == 95
    assert upper_quantile(values, weights, 0.001) == pytest.approx(99 + np.log(10))


def test_the_paper_profile_refuses_a_budget():
    with pytest.raises(UserError, match="--profile default"):
        Settings(profile="paper", positive="1", max_fpr=0.01)


def test_probabilities_follow_a_class_that_has_only_just_come(taught):
    rows = overlapping(0, 5_500, share=0.09)
    model = taught(rows.take(np.argsort(rows.labels, kind="stable"))).champion()
    share = np.exp(model.calibration.intercepts[0][model.classes.index(1)])
    assert share == pytest.approx(rows.labels.mean(), rel=0.25)
