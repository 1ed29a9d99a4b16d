"""One pass of one learner over some training rows, and what came of it."""

import time
from typing import NamedTuple

import numpy as np

from benchmarks import peers
from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings

SEEDS = range(10)


class Run(NamedTuple):
    dr: float
    accuracy: float
    seconds: float
    model: object = None


def average_dr(labels, answers):
    return 100 * np.mean([np.mean(answers[labels == each] == each) for each in np.unique(labels)])


def answers_of(model, batch):
    """As indices into the batch's classes."""
    return np.array([list(batch.classes).index(c) for c in model.classes])[model.classify(batch)]


def _scored(test, answers, seconds, model=None):
    accuracy = 100 * np.mean(answers == test.labels)
    return Run(average_dr(test.labels, answers), accuracy, seconds, model)


def ours(train, test, seed, **options):
    start = time.process_time()
    learner = Learner(Settings(seed=seed, **options), Schema())
    learner.learn(train)
    model = learner.champion()
    seconds = time.process_time() - start
    return _scored(test, answers_of(model, test), seconds, model)


def arf(train, test, seed):
    forest = peers.tuned_arf(np.unique(train.labels).tolist(), seed)
    return _scored(test, *peers.run_river(forest, train, test))


def vowpal_wabbit(train, test, _seed):
    return _scored(test, *peers.run_vowpal_wabbit(train, test))


PEERS = {"River ARF, tuned": arf, "Vowpal Wabbit": vowpal_wabbit}


def spread(values):
    """Mean ± standard deviation."""
    values = list(values)
    return f"{np.mean(values):.1f}" + (f" ± {np.std(values, ddof=1):.1f}" if values[1:] else "")
