"""The same seed and rows give the same state, however batched, in any process and on any CPU."""

import itertools
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings
from tests.support.paper import mixed_stream

ROWS = 2400
pytestmark = pytest.mark.parametrize("profile", ["paper", "default"])


@cache
def digest(profile, sizes=(ROWS,), seed=0, restoring=False):
    learner, stream = (
        Learner(Settings(profile=profile, seed=seed), Schema()),
        mixed_stream(ROWS, 0.03),
    )
    cuts = itertools.accumulate(itertools.cycle(sizes), initial=0)
    for start, stop in itertools.pairwise(cuts):
        if start >= ROWS:
            break
        learner.learn(stream.take(slice(start, stop)))
        if restoring:
            learner.champion()
            learner = Learner.restore(learner.snapshot())
    assert len(learner.champion().classes) == 3
    return f"{learner.digest()} {learner.champion().bids(stream).tobytes().hex()}"


def digest_elsewhere(profile, **environment):
    code = f"from tests.sbb.test_determinism import digest; print(digest({profile!r}))"
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", code]
    return subprocess.check_output(
        command, cwd=root, env=os.environ | environment, text=True
    ).strip()


@pytest.mark.parametrize("sizes", [(1,), (7,), (255, 1, 257, 16)])
def test_batch_sizes_do_not_matter(profile, sizes):
    assert digest(profile, sizes) == digest(profile)


def test_looking_at_the_champion_and_restoring_a_snapshot_change_nothing(profile):
    assert digest(profile, (173,), restoring=True) == digest(profile)


def test_the_seed_matters(profile):
    assert digest(profile, seed=1) != digest(profile)


def test_another_process_on_a_cpu_without_wide_vectors_agrees(profile):
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PYTHONHASHSEED": "12345"}
    assert digest_elsewhere(profile, **plain) == digest(profile)
