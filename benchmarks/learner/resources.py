"""Training speed beside the fastest good peer, and memory over a long stream."""

import multiprocessing

import numpy as np

from benchmarks import usage
from benchmarks.learner.data import named, one_pass, shuffled
from benchmarks.learner.runs import PEERS, ours
from benchmarks.problems import as_batch
from paretostream.records.batch import concatenate
from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings

MILLION = 1_000_000
BATCH_ROWS = 10_000


def speed():
    yield "Stream", "Rows/s", "DR", "Peer", "Its rows/s", "Its DR", "Ratio"
    train, test = named("shuttle")
    repeated = concatenate([shuffled(train, seed) for seed in range(MILLION // len(train) + 1)])
    for name, peer, (rows, held_out) in (
        ("census", "Vowpal Wabbit", one_pass("census", 0)),
        ("kdd99", "Vowpal Wabbit", one_pass("kdd99", 0)),
        ("shuttle, to a million rows", "River ARF, tuned", (repeated.take(slice(MILLION)), test)),
    ):
        runs = ours(rows, held_out, 0), PEERS[peer](rows, held_out, 0)
        mine, theirs = ((f"{len(rows) / run.seconds:,.0f}", f"{run.dr:.1f}") for run in runs)
        yield name, *mine, peer, *theirs, f"{runs[1].seconds / runs[0].seconds:.1f}×"


def memory():
    yield "Rows", "Peak resident MB"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield from pool.apply(_peaks)


def _peaks():
    """Twenty numbers, and a text field that never repeats."""
    learner, random, peaks = Learner(Settings(), Schema()), np.random.default_rng(0), []
    for done in range(BATCH_ROWS, 10 * MILLION + 1, BATCH_ROWS):
        labels = (random.random(BATCH_ROWS) < 0.05).astype(int)
        numbers = random.normal(size=(20, BATCH_ROWS)) + 0.5 * labels
        learner.learn(as_batch([done + np.arange(BATCH_ROWS), *numbers], labels, categorical=1))
        if done in (MILLION, 2 * MILLION, 5 * MILLION, 10 * MILLION):
            peaks.append((f"{done:,}", f"{usage.peak_mb():.0f}"))
    return peaks
