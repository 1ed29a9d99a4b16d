import numpy as np
import pytest
from sklearn import metrics

from paretostream.model.evaluation import Confusion, Rates
from paretostream.records.batch import Batch


def test_rates_agree_with_scikit_learn():
    true, predicted = np.random.default_rng(0).choice(3, (2, 500), p=[0.8, 0.15, 0.05])
    confusion = Confusion()
    batch = Batch((), np.empty((0, 500)), classes=["0", 1, 2.0], labels=true.astype(np.int32))
    confusion.add_batch(batch, [0, "1", 2], predicted)
    assert confusion.average_dr == pytest.approx(metrics.balanced_accuracy_score(true, predicted))
    assert confusion.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    for label, ((tn, fp), (fn, tp)) in enumerate(
        metrics.multilabel_confusion_matrix(true, predicted)
    ):
        expected = (tp + fn, tp / (tp + fn), fp / (fp + tn), tp / (tp + fp), (tp + fp) / 500)
        assert confusion.rates(str(label)) == pytest.approx(expected)


def test_class_that_never_occurred_has_no_dr_and_is_left_out_of_the_average():
    confusion = Confusion()
    assert confusion.average_dr is None
    confusion.add("10", "10", 1.5)
    confusion.add("10", "2", 0.5)
    assert confusion.rates("2") == Rates(0, None, 0.25, 0, 0.25)
    assert (confusion.average_dr, confusion.classes) == (0.75, ["2", "10"])
