from dataclasses import replace

import numpy as np
import pytest

from paretostream.model.answers import questions
from paretostream.model.codebook import MAX_CODES, encode, extended
from paretostream.model.model import Calibration, Decision
from paretostream.programs.interpreter import BLOCK
from paretostream.records.batch import Batch
from tests.support import models, naive
from tests.support.models import batch_of, labels_of, written
from tests.support.rows import decoded

A_AGAINST_B = [["r0=x0@0"], ["r0=x1@0"]]


def softmax(logits):
    odds = np.exp(logits - np.max(logits))
    return odds / odds.sum()


@pytest.mark.parametrize("rows", [0, 1, 17, BLOCK, 2 * BLOCK + 1])
def test_the_auction_agrees_with_its_plain_twin(rows):
    model = replace(models.drawn(rows), codebook={})
    model = replace(model, symbionts=tuple(s._replace(label=s.label % 3) for s in model.symbionts))
    batch = batch_of(model, models.awkward_records(rows))
    expected = [naive.winning_label(model.symbionts, r) for r in batch.columns(model.fields).T]
    assert model.classify(batch).tolist() == model.predict(batch).labels.tolist() == expected


def test_columns_are_found_by_name_in_any_layout_and_absent_ones_are_missing():
    model, cells = written(A_AGAINST_B), np.array([[1.0, 5.0], [3.0, 3.0], [9.0, 9.0]])
    assert model.bids(Batch(("a", "b", "c"), cells)).tolist() == [[1, 3], [5, 3]]
    assert model.bids(Batch(("b", "c", "a"), np.asfortranarray(cells))).tolist() == [[9, 1], [9, 5]]
    assert model.bids(Batch(("b",), cells[:1, ::-1])).tolist() == [[0, 5], [0, 1]]


def test_offsets_move_the_label_and_neither_scores_nor_probabilities():
    model = written(A_AGAINST_B, calibration=Calibration(0.5, ((0.0, -2.0),)))
    careful = replace(model, decision=Decision("budget", (0.0, -3.0), 1, 0.01))
    batch = batch_of(model, [{"a": 1, "b": 3}])
    assert (model.classify(batch).item(), careful.classify(batch).item()) == (1, 0)
    for prediction in (model.predict(batch), careful.predict(batch)):
        np.testing.assert_allclose(prediction.scores[0], softmax([1, 3]), 1e-6)
        np.testing.assert_allclose(prediction.probabilities[0], softmax([0.5, -0.5]), 1e-6)


def test_bids_without_a_scale_take_their_probabilities_from_the_confusion_matrix():
    counts = np.array([[9000.0, 1000.0], [100.0, 500.0]])
    model = written(A_AGAINST_B, calibration=Calibration.from_confusion(counts))
    prediction = model.predict(batch_of(model, [{"a": 1e30}, {"b": 1e-9}]))
    np.testing.assert_allclose(prediction.probabilities, (counts / counts.sum(0)).T, atol=1e-3)


def test_extreme_bids_and_a_class_without_symbionts_give_finite_scores():
    model = written(A_AGAINST_B, classes=("a", "b", "never"))
    prediction = model.predict(batch_of(model, [{"a": 3e38, "b": -3e38}, {"a": -1e38, "b": -1e38}]))
    assert prediction.scores.tolist() == [[1, 0, 0], [0.5, 0.5, 0]]
    assert prediction.labels.tolist() == [0, 0]


def test_trimming_drops_what_is_not_read_and_changes_no_answer():
    programs, fields = [["r0=0.5*1"], ["r0=x2==k1"]], ("a", "b", "c")
    model = written(programs, fields, ("x", "y"), codebook={"a": ("x",)})
    small = model.trimmed()
    assert (small.fields, small.known_fields) == (("c",), ("c", "a", "b"))
    assert (list(small.texts.values()), small.codebook) == (["y"], {})
    assert labels_of(small, [{"c": "y"}, {"c": "x", "a": "y"}]) == [1, 0]


def test_categories_are_coded_in_order_of_appearance_up_to_a_limit():
    batch = decoded(*({"a": f"id{n}"} for n in range(MAX_CODES + 1)), {"a": 0.5}).batch
    coded = encode(extended({}, batch), batch).cells[0]
    np.testing.assert_array_equal(coded, [*range(1, MAX_CODES + 1), np.nan, 0.5])


def test_a_record_is_unknown_only_if_it_has_no_field_that_training_saw():
    model = replace(written(A_AGAINST_B, ("a", "b.c")), known_fields=("a", "b.c", "unread"))
    records = [{"a": None}, {"b": {"c": 1}}, {"unread": 1}, {"b": {"d": 1}}, {}]
    assert questions.unknown_rows(model, records) == [3, 4]
