"""The false-alarm budget: what it spends on later rows, and what it catches."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks import peers
from benchmarks.learner.data import named, one_pass
from benchmarks.learner.runs import SEEDS, answers_of, ours, spread
from paretostream.records.cells import bits_of

POSITIVES = {"adult": ">50K", "census": "50000+", "payments": "fraud"}
CLOCKS = {"time", "sequence"}
BUDGETS = 0.01, 0.001


def false_alarms():
    yield "Data set", "Budget", "FPR ÷ budget", "Its range", "Recall", "Boosting", "Tuned ARF"
    for name, positive in POSITIVES.items():
        train, test = one_pass(name, 0)
        label = list(test.classes).index(positive)
        is_positive = test.labels == label
        rankings = _boosting(train, test, label), _forest(train, test, label)
        for budget in BUDGETS:
            runs = [ours(*one_pass(name, s), s, positive=positive, max_fpr=budget) for s in SEEDS]
            alerts = np.array([answers_of(run.model, named(name)[1]) == label for run in runs])
            spent = alerts[:, ~is_positive].mean(axis=1) / budget
            yield (
                name,
                f"{budget:.1%}",
                f"{spent.mean():.2f}",
                f"{spent.min():.2f}–{spent.max():.2f}",
                spread(100 * alerts[:, is_positive].mean(axis=1)),
                *(f"{_recall_at(scores, is_positive, budget):.1f}" for scores in rankings),
            )


def _recall_at(scores, is_positive, budget):
    """The peers get the threshold that spends exactly the budget on the test rows."""
    return 100 * np.mean(scores[is_positive] > np.quantile(scores[~is_positive], 1 - budget))


def _boosting(train, test, label):
    cells = np.hstack([train.cells, test.cells])[[name not in CLOCKS for name in train.fields]]
    is_text = np.isnan(cells).all(axis=1)
    cells[is_text] = [np.unique(bits, return_inverse=True)[1] for bits in bits_of(cells[is_text])]
    # Unweighted, it is better on Adult and Census, and diverges on a class as rare as fraud.
    weights = "balanced" if np.mean(train.labels == label) < 0.01 else None
    trees = HistGradientBoostingClassifier(
        categorical_features=is_text, class_weight=weights, random_state=0
    )
    trees.fit(cells.T[: len(train)], train.labels == label)
    return trees.decision_function(cells.T[len(train) :])


def _forest(train, test, label):
    forest = peers.tuned_arf((0, 1), 0)
    peers.teach_river(forest, train, without=CLOCKS)
    return np.array(
        [forest.predict_proba_one(row).get(label, 0) for row in peers.one_hot_rows(test)]
    )
