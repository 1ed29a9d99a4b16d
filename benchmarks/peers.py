"""The stream learners that paretostream is measured against, each set up to do its best."""

import time
from collections import Counter
from itertools import islice

import numpy as np
from river import forest, imblearn
from river.drift import NoDrift

from paretostream.records.cells import MISSING_BITS, bits_of


def tuned_arf(classes, seed):
    """A forest without drift detectors, fed a quarter of the rows with the classes evened out."""
    trees = forest.ARFClassifier(
        n_models=10,
        max_features=0.6,
        drift_detector=NoDrift(),
        warning_detector=NoDrift(),
        seed=seed,
    )
    even = dict.fromkeys(classes, 1 / len(classes))
    return imblearn.RandomSampler(trees, desired_dist=even, sampling_rate=0.25, seed=seed)


def one_hot_rows(batch, without=()):
    """Each row as a dictionary of numbers, with a 0 or 1 for each category of the batch."""
    blank = {
        f"{name}={batch.texts[category]}": 0.0
        for name, bits in zip(batch.fields, bits_of(batch.cells), strict=True)
        for category in np.unique(bits[bits > MISSING_BITS]).tolist()
    }
    for cells, bits in zip(batch.cells.T, bits_of(batch.cells).T, strict=True):
        row = blank.copy()
        for name, cell, category in zip(batch.fields, cells.tolist(), bits.tolist(), strict=True):
            if category > MISSING_BITS:
                row[f"{name}={batch.texts[category]}"] = 1.0
            elif category != MISSING_BITS and name not in without:
                row[name] = cell
        yield row


def teach_river(model, train, without=()):
    """Returns the CPU seconds of learning."""
    seconds, examples = 0.0, zip(one_hot_rows(train, without), train.labels.tolist(), strict=True)
    while rows := list(islice(examples, 2_000)):
        start = time.process_time()
        for row, label in rows:
            model.learn_one(row, label)
        seconds += time.process_time() - start
    return seconds


def run_river(model, train, test):
    """The model's answers on the test rows, as label indices, and its CPU seconds of learning."""
    seconds = teach_river(model, train)
    return np.array([model.predict_one(row) for row in one_hot_rows(test)]), seconds


def run_vowpal_wabbit(train, test):
    """One against all, with all pairs of features and running inverse-frequency weights."""
    from vowpalwabbit import Workspace

    classes, seen, lines = len(train.classes), Counter(), []
    for rows, (text, label) in enumerate(zip(_features(train), train.labels.tolist(), strict=True)):
        seen[label] += 1
        lines.append(f"{label + 1} {(rows + 1) / (len(seen) * seen[label]):.4g} {text}")
    learner = Workspace(f"--oaa {classes} --loss_function logistic -q aa -b 22 --quiet")
    start = time.process_time()
    for line in lines:
        learner.learn(line)
    seconds = time.process_time() - start
    answers = np.array([learner.predict(text) - 1 for text in _features(test)])
    learner.finish()
    return answers, seconds


def _features(batch):
    """Rows in Vowpal Wabbit's text form. Numbers go through a signed log, for its linear model."""
    columns = []
    for field, (cells, bits) in enumerate(zip(batch.cells, bits_of(batch.cells), strict=True)):
        values, inverse = np.unique(bits, return_inverse=True)
        numbers = values.view(cells.dtype)
        squashed = np.sign(numbers) * np.log1p(np.abs(numbers))
        words = [
            f"{field}={value}" if value >= MISSING_BITS else f"n{field}:{number:.6g}" * bool(number)
            for value, number in zip(values.tolist(), squashed.tolist(), strict=True)
        ]
        columns.append(np.array(words, object)[inverse])
    return ("|a " + " ".join(filter(None, words)) for words in zip(*columns, strict=True))
