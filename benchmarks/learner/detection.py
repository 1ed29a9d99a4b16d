"""Test average DR after one shuffled pass, and how honest the probabilities are."""

import numpy as np

from benchmarks import problems
from benchmarks.learner.data import NAMED, bundled, named, one_pass
from benchmarks.learner.runs import PEERS, SEEDS, arf, ours, spread
from paretostream.model.file import dumps

LARGE_ROWS = 100_000
CALIBRATION_BINS = 15


def named_sets():
    yield "Data set", "paretostream", *PEERS, "Largest model, kB"
    for name in NAMED:
        runs = [ours(*one_pass(name, seed), seed) for seed in SEEDS]
        seeds = SEEDS[: 1 if len(named(name)[0]) > LARGE_ROWS else 3]
        rivals = [spread(peer(*one_pass(name, s), s).dr for s in seeds) for peer in PEERS.values()]
        yield name, spread(run.dr for run in runs), *rivals, _largest(runs)


def small_sets():
    yield "Problem", "Rows", "Classes", "paretostream", *PEERS, "Largest model, kB"
    sources = dict.fromkeys(("Digits", "ImageSegments", "Phishing", "Bananas"), bundled)
    for name, source in (sources | dict.fromkeys(problems.PROBLEMS, problems.generate)).items():
        draws = [(*source(name, seed), seed) for seed in SEEDS[:3]]
        runs, train = [ours(*draw) for draw in draws], draws[0][0]
        rivals = [spread(peer(*draw).dr for draw in draws) for peer in PEERS.values()]
        size = f"{len(train):,}", len(train.classes)
        yield name, *size, spread(run.dr for run in runs), *rivals, _largest(runs)


def noisy_labels():
    yield "Labels flipped", "Average DR", "Accuracy", "Tuned ARF's DR", "Its accuracy"
    for share in 0.05, 0.1, 0.2:
        cells = []
        for learner, seeds in (ours, SEEDS), (arf, SEEDS[:3]):
            runs = [learner(*one_pass("shuttle", seed, share), seed) for seed in seeds]
            cells += [spread(run.dr for run in runs), spread(run.accuracy for run in runs)]
        yield f"{share:.0%}", *cells


def calibration():
    yield "Data set", "Calibration error", "Accuracy", "With `--objective accuracy`"
    for name in NAMED:
        draws = [(*one_pass(name, seed), seed) for seed in SEEDS[:3]]
        runs, test = [ours(*draw) for draw in draws], named(name)[1]
        errors = [_calibration_error(run.model, test) for run in runs]
        best = [ours(*draw, objective="accuracy").accuracy for draw in draws]
        yield name, f"{np.mean(errors):.2f}", spread(run.accuracy for run in runs), spread(best)


def _calibration_error(model, test):
    """The mean gap, in points, between the likeliest class's probability and its frequency."""
    probabilities = model.predict(test).probabilities
    places = np.array([list(test.classes).index(label) for label in model.classes])
    sure, right = probabilities.max(axis=1), places[probabilities.argmax(axis=1)] == test.labels
    gaps = np.bincount((sure * CALIBRATION_BINS * (1 - 1e-9)).astype(int), sure - right)
    return 100 * np.abs(gaps).sum() / len(test)


def _largest(runs):
    return f"{max(len(dumps(run.model)) for run in runs) / 1000:.1f}"
