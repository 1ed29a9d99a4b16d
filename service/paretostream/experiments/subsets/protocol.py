"""Section 3 of the paper: its two tasks, and one run on either."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from paretostream.experiments.plan import Plan, chosen
from paretostream.model.model import Model
from paretostream.pagegp.settings import SAMPLINGS, PageSettings, Sampling
from paretostream.pagegp.spool import Spool, spooled
from paretostream.pagegp.training import compile_kernels, train_spooled
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.files.reading import read_batches
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from paretostream_producer.datasets import locate

RUNS = 40
BASIC_FIELDS = "duration protocol_type service flag src_bytes dst_bytes land wrong_fragment"


class Task(NamedTuple):
    schema: Schema
    negative: str
    """The paper's class 0. Every other label is class 1."""
    block_sizes: tuple[int, ...]


TASKS = {
    "kdd99": Task(
        Schema(features=tuple(BASIC_FIELDS.split()), taps=8, tap_stride=4), "normal", (5000,)
    ),
    "adult": Task(Schema(), ">50K", (5000, 1000, 500, 250)),
}


class Trial(Struct, frozen=True):
    dataset: str
    sampling: Sampling
    block_size: int
    seed: int
    block_selections: int

    @property
    def name(self) -> str:
        return f"{self.dataset}-{self.block_size}/{self.sampling}/{self.seed}"


class Score(Struct, frozen=True):
    """Percentages, on the test partition."""

    error: float
    detection_rate: float
    false_positive_rate: float
    accuracy_by_label: dict[str, float]


class Result(Struct, frozen=True):
    trial: Trial
    seconds: float
    """CPU time of evolving and of picking the best individual; not of parsing the file."""
    tournaments: int
    length: int
    effective_length: int
    training_error: float
    test: Score


def trials(plan: Plan) -> list[Trial]:
    selections = round(PageSettings().block_selections * plan.scale)
    samplings = chosen("--configuration", plan.configurations, SAMPLINGS)
    return [
        Trial(dataset, sampling, block_size, seed, selections)
        for dataset in chosen("--dataset", plan.datasets, list(TASKS))
        for block_size in TASKS[dataset].block_sizes
        for seed in range(plan.runs or RUNS)
        for sampling in SAMPLINGS
        if sampling in samplings
    ]


def prepare(waiting: Sequence[Trial]) -> None:
    for dataset in {trial.dataset for trial in waiting}:
        locate(dataset)
    compile_kernels()


def perform(trial: Trial) -> Result:
    spool, test, _ = load(trial.dataset, trial.block_size)
    settings = PageSettings(
        sampling=trial.sampling,
        block_size=trial.block_size,
        seed=trial.seed,
        block_selections=trial.block_selections,
    )
    start = time.process_time()
    trained = train_spooled(spool, settings)
    seconds = time.process_time() - start
    (champion,) = trained.champions
    return Result(
        trial,
        seconds,
        trained.tournaments,
        champion.length,
        len(champion.code),
        100 * champion.error,
        score(trained.model, test, TASKS[trial.dataset].negative),
    )


@lru_cache(maxsize=1)
def load(dataset: str, block_size: int) -> tuple[Spool, list[Batch], ExitStack]:
    """The training blocks, the tapped test rows, and what keeps the blocks on disk."""
    task, files, stack = TASKS[dataset], locate(dataset), ExitStack()
    training = (
        replace(batch, classes=[label != task.negative for label in batch.classes])
        for batch in _complete_rows(files.train, task.schema)
    )
    spool = stack.enter_context(spooled(training, task.schema, block_size))
    return spool, list(map(Taps(task.schema).push, _complete_rows(files.test, task.schema))), stack


def _complete_rows(path: Path, schema: Schema) -> Iterator[Batch]:
    for batch in read_batches(path, schema, labelled=True):
        yield batch.take(np.flatnonzero((bits_of(batch.cells) != MISSING_BITS).all(axis=0)))


def score(model: Model, test: Sequence[Batch], negative: str) -> Score:
    """Equations 5 and 6, for a model whose classes are False and True."""
    said = np.concatenate([np.array(model.classes)[model.classify(batch)] for batch in test])
    labels = np.concatenate([np.array(batch.classes)[batch.labels] for batch in test])
    positive = labels != negative
    right = said == positive
    return Score(
        error=100 * float((~right).mean()),
        detection_rate=100 * float(said[positive].mean()),
        false_positive_rate=100 * float(said[~positive].mean()),
        accuracy_by_label={
            label: 100 * float(right[labels == label].mean())
            for label in np.unique(labels).tolist()
        },
    )
