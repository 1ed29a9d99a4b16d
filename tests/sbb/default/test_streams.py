"""The default profile on streams as they really come."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.learner.runs import answers_of, average_dr
from benchmarks.problems import abrupt_change, as_batch, generate, slow_turn, with_field
from paretostream.model.file import dumps
from paretostream.records.cells import MISSING
from paretostream_producer.noise import flip


def blobs(seed, rows, shares, distance=4.0):
    """Each class but the first is shifted in a field of its own."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    labels[-1] = len(shares) - 1
    shifts = distance * (np.arange(6)[:, np.newaxis] + 1 == labels)
    return as_batch(random.normal(size=(6, rows)) + shifts, labels)


def dr(learner, test):
    return average_dr(test.labels, answers_of(learner.champion(), test))


@pytest.mark.parametrize(("name", "least"), [("rules", 85), ("plane", 92), ("categories", 85)])
def test_boxes_planes_and_categories_are_all_learned(taught, name, least):
    train, test = generate(name, 0)
    assert dr(taught(train), test) > least


def test_many_classes_fit_a_small_file(taught):
    train, _ = generate("26 clusters", 0)
    model = taught(train.take(slice(4_000))).champion()
    assert len(model.classes) == 26
    assert 25_000 < len(dumps(model)) < 50_000


def test_classes_that_come_one_after_another_are_all_kept(taught):
    train, test = (blobs(seed, 20_000, [0.9, 0.09, 0.01]) for seed in (0, 1))
    in_runs = train.take(np.argsort(-train.labels, kind="stable"))
    assert dr(taught(in_runs), test) > 93


def test_a_label_seen_once_is_never_predicted(taught):
    train = blobs(0, 3_000, [0.9, 0.1])
    train.labels[1_500] = 2
    assert taught(replace(train, classes=(0, 1, "typo"))).champion().classes in [(0, 1), (1, 0)]


def test_a_class_that_has_left_is_retired_and_a_rare_one_is_not(taught):
    early, late = blobs(0, 5_000, [0.8, 0.1, 0, 0.1]), blobs(1, 700_000, [0.9, 0.09998, 0.00002])
    learner = taught(early)
    assert 3 in learner.champion().classes
    learner.learn(late)
    assert sorted(learner.champion().classes) == [0, 1, 2]


def test_a_counter_is_not_read_even_at_one_positive_in_a_thousand(taught):
    train = blobs(0, 200_000, [0.999, 0.001], distance=2.0)
    model = taught(with_field(train, "counter", np.arange(len(train)))).champion()
    assert "x00" in model.fields
    assert "counter" not in model.fields


def test_a_field_that_vanishes_is_given_up(taught):
    train, test = (blobs(seed, 20_000, [0.9, 0.1]) for seed in (0, 1))
    leak = np.where(np.arange(len(train)) < 10_000, train.labels, MISSING)
    first, second = with_field(train, "leak", leak).slices(10_000)
    learner = taught(first)
    assert "leak" in learner.champion().fields
    learner.learn(second)
    assert "leak" not in learner.champion().fields
    assert dr(learner, test) > 96


def test_flipped_labels_do_not_swamp_a_rare_class(taught):
    train, test = (blobs(seed, 20_000, [0.795, 0.2, 0.005], distance=8.0) for seed in (0, 1))
    learner = taught(replace(train, labels=flip(train.labels, 3, 0.1, 0)))
    assert learner.snapshot().arrays["plan"]["noise"] == pytest.approx(0.05, abs=0.01)
    assert dr(learner, test) > 97
    assert np.mean(answers_of(learner.champion(), test) == test.labels) > 0.98


@pytest.mark.parametrize("name", ["weak", "2 clusters", "8 clusters", "linear"])
def test_overlap_is_taken_neither_for_noise_nor_for_drift(taught, name):
    learner = taught(generate(name, 0)[0])
    assert learner.snapshot().arrays["classes"]["distrusted"].sum() == 0
    assert learner.progress().drifts == 0


def test_an_abrupt_change_is_noticed_and_the_old_concept_forgotten(taught):
    stream = abrupt_change(0, 10_000, 4_000)
    learner = taught(stream.take(slice(11_000)))
    assert learner.progress().drifts >= 1
    assert dr(learner, stream.take(slice(11_000, None))) > 90


def test_a_slow_turn_is_followed(taught):
    learner = taught(slow_turn(0, 20_000, share=0.4))
    assert min(learner.progress().prequential_dr.values()) > 0.9


def test_labels_that_come_in_spells_are_followed(taught):
    random = np.random.default_rng(0)
    labels = np.cumsum(random.random(6_000) < 0.05) % 2
    learner = taught(as_batch(random.normal(size=(3, len(labels))), labels))
    assert min(learner.progress().prequential_dr.values()) > 0.8


def test_the_memory_budget_bounds_the_state(taught):
    learner = taught(blobs(0, 100_000, [0.5, 0.5]), memory_mb=2)
    assert sum(array.nbytes for array in learner.snapshot().arrays.values()) < 2.3 * 2**20
    assert dr(learner, blobs(1, 5_000, [0.5, 0.5])) > 96


def test_extreme_numbers_and_tiny_windows_leave_a_working_model(taught):
    train = blobs(0, 2_000, [0.7, 0.3], distance=8.0)
    wild = np.random.default_rng(0).choice([-1.7e308, 5e-324, 0, 1.7e308, MISSING], len(train))
    for options in {}, {"window": 2}, {"window": "all", "increment": 50}:
        assert dr(taught(with_field(train, "wild", wild), **options), train) > 80
