"""`predict` on arrays beside two scikit-learn models, and the River adapter beside River's ARF.

All have their default settings, learn the same rows and run on one thread. Times are CPU times,
the best of several rounds in which the rivals take turns. `predict` is the estimator's own method,
input checks included. The streams go through `progressive_val_score`, from a list of dictionaries,
and each starts from nothing: the learner spends most of its effort on the first few thousand rows.
"""

import math
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from river import datasets, evaluate, forest, metrics
from river.datasets import synth
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import paretostream.river
from benchmarks.speed.row import Row
from paretostream import SBBClassifier

TRAINING_ROWS = 10_000
ARRAY_ROUNDS, STREAM_ROUNDS, ROUND_SECONDS = 5, 2, 0.05
# Columns, classes, the array's type, and the numbers of rows to classify.
TABLES = (
    (10, 2, np.float64, (1, 1000, 300_000)),
    (40, 5, np.float32, (100, 50_000)),
    (300, 2, np.float64, (1, 30_000)),
)


def best_seconds(rounds: int, *works: Callable[[], object]) -> list[float]:
    """The first round loads kernels, and each sets how many calls fill the next."""
    best = [math.inf] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            calls = int(ROUND_SECONDS / best[index]) + 1
            seconds = timeit.timeit(work, timer=time.process_time, number=calls) / calls
            best[index] = min(best[index], seconds)
    return best


def arrays(columns: int, classes: int, dtype: type, sizes: tuple[int, ...]) -> Iterator[Row]:
    X, y = make_classification(
        TRAINING_ROWS + max(sizes),
        columns,
        n_informative=min(columns // 2, 20),
        n_classes=classes,
        weights=[0.2 / (classes - 1)] * (classes - 1),
        random_state=0,
    )
    X = np.ascontiguousarray(X, dtype)
    ours, boosting, tree = (
        model.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
        for model in (
            SBBClassifier(),
            HistGradientBoostingClassifier(random_state=0),
            DecisionTreeClassifier(random_state=0),
        )
    )
    for size in sizes:
        rows = X[-size:]
        works = (partial(model.predict, rows) for model in (ours, boosting, tree))
        seconds = best_seconds(ARRAY_ROUNDS, *works)
        own, of_boosting, of_tree = (size / spent for spent in seconds)
        case = f"{size:,} × {columns} {dtype.__name__}, {classes} classes"
        row = partial(Row, "`predict` on arrays", case, own)
        yield row(of_boosting, "HistGradientBoosting", "rows/s", 100)
        yield row(of_tree, "a decision tree", "rows/s", 1)


def streams() -> Iterator[tuple[str, list]]:
    yield "Phishing, 9 numbers", list(datasets.Phishing())
    yield "ImageSegments, 18 numbers", list(datasets.ImageSegments())
    drifting = synth.Hyperplane(seed=0, n_features=10, mag_change=0.001)
    yield "drifting hyperplane, 10 numbers", list(drifting.take(30_000))
    yield "Agrawal, 9 numbers", list(synth.Agrawal(6, 0, perturbation=0.05).take(100_000))
    # Few rows, since ARF leaves its compiled trees for Python when a field is text.
    yield "Agrawal, 6 numbers and 3 texts", list(map(with_texts, synth.Agrawal(4, 0).take(3000)))
    yield "RandomRBF, 100 numbers", list(synth.RandomRBF(0, 0, 4, 100).take(5000))


def with_texts(row: tuple[dict, int]) -> tuple[dict, int]:
    x, y = row
    return x | {name: f"{name} {x[name]}" for name in ("elevel", "car", "zipcode")}, y


def progressive(name: str, rows: list) -> Row:
    def run(make: Callable[[], object]) -> None:
        evaluate.progressive_val_score(rows, make(), metrics.Accuracy())

    texts = [name for name, value in rows[0][0].items() if isinstance(value, str)]
    arf = partial(forest.ARFClassifier, nominal_attributes=texts or None, seed=0)
    rivals = paretostream.river.SBBClassifier, arf
    seconds = best_seconds(STREAM_ROUNDS, *(partial(run, make) for make in rivals))
    ours, peer = (len(rows) / spent for spent in seconds)
    case = f"{name}, {len(rows):,} rows"
    return Row("River adapter, test-then-train", case, ours, peer, "River's ARF", "rows/s", 2)


def measure() -> Iterator[Row]:
    with threadpool_limits(1):
        for table in TABLES:
            yield from arrays(*table)
        for name, rows in streams():
            yield progressive(name, rows)
