"""Test-then-train on streams that change, through the River adapter."""

import numpy as np
from river.forest import ARFClassifier

from benchmarks.learner.data import drifting
from benchmarks.learner.runs import SEEDS, average_dr, spread
from benchmarks.peers import one_hot_rows
from benchmarks.problems import abrupt_change
from paretostream.river import SBBClassifier

BEFORE, AFTER, SPAN = 10_000, 10_000, 200
RECOVERED = 0.95
"""Of a learner's own average DR before the change."""


def prequential(model, batch, rows=None):
    """The answer given to each row before its label was seen, or −1."""
    answers = []
    for row, label in zip(rows or one_hot_rows(batch), batch.labels.tolist(), strict=True):
        answer = model.predict_one(row)
        answers.append(-1 if answer is None else answer)
        model.learn_one(row, label)
    return np.array(answers)


def real_streams():
    yield "Stream", "paretostream", "With `--taps 2 --tap-labels`", "River ARF"
    for name in "elec2", "weather":
        batch = drifting(name)
        rows = list(one_hot_rows(batch))
        groups = (
            [SBBClassifier(seed=seed) for seed in SEEDS],
            [SBBClassifier(seed=seed, taps=2, tap_labels=True) for seed in SEEDS[:3]],
            [ARFClassifier(seed=seed) for seed in SEEDS[:3]],
        )
        drs = [[average_dr(batch.labels, prequential(m, batch, rows)) for m in g] for g in groups]
        yield name, *map(spread, drs)


def recovery():
    yield "Rare class", "Learner", "DR before", f"In the first {SPAN} rows", "Rows to recover"
    for share in 0.4, 0.1:
        streams = [abrupt_change(seed, BEFORE, AFTER, share) for seed in SEEDS]
        labels = np.array([stream.labels for stream in streams])
        for name, learner in ("paretostream", SBBClassifier), ("River ARF", ARFClassifier):
            answers = np.array([prequential(learner(seed=s), streams[s]) for s in SEEDS])
            spans = [slice(start, start + SPAN) for start in range(0, BEFORE + AFTER, SPAN)]
            curve = np.array([average_dr(labels[:, span], answers[:, span]) for span in spans])
            usual, after = (
                curve[BEFORE // SPAN - 10 : BEFORE // SPAN].mean(),
                curve[BEFORE // SPAN :],
            )
            back = np.flatnonzero(after >= RECOVERED * usual)
            rows = f"{(back[0] + 1) * SPAN:,}" if len(back) else f"over {AFTER:,}"
            yield f"{share:.0%}", name, f"{usual:.1f}", f"{after[0]:.1f}", rows
