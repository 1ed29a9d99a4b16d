"""What each part of the default profile gains: the same runs with one part taken out."""

import importlib
import multiprocessing

import numpy as np
from numba.core.caching import NullCache

from benchmarks.learner.data import drifting, one_pass
from benchmarks.learner.drift import prequential
from benchmarks.learner.runs import average_dr, ours
from benchmarks.problems import abrupt_change, generate, slow_turn
from paretostream.river import SBBClassifier
from paretostream.sbb.algorithm import advance

SEEDS = range(5)
COLUMNS = (
    "Thyroid",
    "Adult",
    "Shuttle",
    "10% noise",
    "8 clusters",
    "Electricity",
    "Abrupt",
    "Slow turn",
)

# Options, and constants of paretostream.sbb.default. Those of kernels need a compile of their own.
PYTHON, KERNEL = "python", "kernel"
VARIANTS = {
    "Nothing": ({}, PYTHON, {}),
    "The Pareto archive": ({"pareto": False}, PYTHON, {}),
    "The long memory: 128 rows a class": ({"window": 128}, PYTHON, {}),
    "The adaptive pace: 100 rows a generation": ({"increment": 100}, PYTHON, {}),
    "The noise audit": ({}, PYTHON, {"noise.MIN_ROWS": 2**62}),
    "Forgetting after drift": ({}, PYTHON, {"drift.MIN_MIXING": np.inf}),
    "The small classes' lead": ({}, PYTHON, {"leads.DOUBT": 0, "leads.NOVELTY": 0}),
    "Cheap ramps for overlapping classes": ({}, PYTHON, {"review.CRISP": 1, "review.BLURRED": 2}),
    "Guided mutation: one draw": (
        {},
        KERNEL,
        {"search.STEMS": 2, "search.DRAWS": 1, "search.NUDGES": 0},
    ),
    "Offsets that follow spells": ({}, KERNEL, {"tracker.MIN_SWITCHES": 2**62}),
}


def parts():
    yield "Taken out", *COLUMNS
    for name, variant in VARIANTS.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            yield name, *pool.apply(_measure, variant)


def _measure(options, kind, constants):
    for path, value in constants.items():
        module, name = f"paretostream.sbb.default.{path}".rsplit(".", 1)
        assert hasattr(importlib.import_module(module), name), path
        setattr(importlib.import_module(module), name, value)
    if kind == KERNEL:
        advance._cache = NullCache()
    return [f"{np.mean(drs):.1f}" for drs in zip(*(_drs(s, options) for s in SEEDS), strict=True)]


def _drs(seed, options):
    for name, noise in ("thyroid", 0), ("adult", 0), ("shuttle", 0), ("shuttle", 0.1):
        yield ours(*one_pass(name, seed, noise), seed, **options).dr
    yield ours(*generate("8 clusters", seed), seed, **options).dr
    for batch in drifting("elec2"), abrupt_change(seed, 5_000, 5_000), slow_turn(seed, 20_000, 0.4):
        yield average_dr(batch.labels, prequential(SBBClassifier(seed=seed, **options), batch))
