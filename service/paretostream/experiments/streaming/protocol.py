"""Section 4 of the paper: its configurations, and one pass over a stream under any of them."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from paretostream.errors import UserError
from paretostream.experiments.plan import Plan, chosen
from paretostream.model.evaluation import evaluate
from paretostream.records.batch import Batch, concatenate
from paretostream.records.files.reading import read_batches
from paretostream.records.schema import Schema
from paretostream.records.shuffle import permutation
from paretostream.sbb.learner import Learner, compile_kernels
from paretostream.sbb.settings import PAPER_GENERATIONS, Settings
from paretostream_producer.datasets import locate
from paretostream_producer.noise import flip

RUNS, NOISE_RUNS = 50, 20
DATASETS = ("census", "thyroid", "shuttle")
CONFIGURATIONS = ("bat", "agP", "agN", "w01P", "w05P", "w10P", "w01N", "w05N", "w10N", "default")
"""The columns of Figure 2, then this project's default profile."""
TRACED = ("w05P", "default")
"""Those that are followed during training, and that also take part in the noise study."""
NOISE_PERCENTS = (5, 10, 20)
FIRST_RUN_SAMPLES, OTHER_RUN_SAMPLES = 300, 10


class Trial(Struct, frozen=True):
    dataset: str
    noise_percent: int
    configuration: str
    seed: int
    generations: int

    @property
    def name(self) -> str:
        noise = f"-noise{self.noise_percent:02}" if self.noise_percent else ""
        return f"{self.dataset}{noise}/{self.configuration}/{self.seed}"


class Sample(Struct, frozen=True):
    """The champion on the test partition, at some point of the stream. Rates are percentages."""

    stream_percent: float
    generation: int
    archive_size: int
    average_dr: float
    accuracy: float


class Result(Struct, frozen=True):
    trial: Trial
    seconds: float
    """CPU time of learning alone."""
    trace: list[Sample]

    @property
    def final(self) -> Sample:
        return self.trace[-1]


def trials(plan: Plan) -> list[Trial]:
    datasets = chosen("--dataset", plan.datasets, DATASETS)
    configurations = chosen("--configuration", plan.configurations, CONFIGURATIONS)
    streams = [(dataset, 0) for dataset in datasets]
    streams += [("shuttle", noise) for noise in NOISE_PERCENTS if "shuttle" in datasets]
    return [
        Trial(dataset, noise, configuration, seed, round(PAPER_GENERATIONS * plan.scale))
        for dataset, noise in streams
        for seed in range(plan.runs or (NOISE_RUNS if noise else RUNS))
        for configuration in configurations
        if not noise or configuration in TRACED
    ]


def settings_for(trial: Trial, rows: int) -> Settings:
    """Section 4.1. Batch access is a warm-up that lasts until the last row has come."""
    name = trial.configuration
    if name == "default":
        return Settings(seed=trial.seed)
    window: int | Literal["all"] = "all"
    if name.startswith("w"):
        window = max(1, round(rows * int(name[1:3]) / 100))
    return Settings(
        seed=trial.seed,
        profile="paper",
        pareto=not name.endswith("N"),
        stream_rows=rows,
        window=window,
        warmup=rows if name == "bat" else None,
        increment=rows / trial.generations,
    )


def prepare(waiting: Sequence[Trial]) -> None:
    for dataset in {trial.dataset for trial in waiting}:
        locate(dataset)
    for trial in {trial.configuration == "default": trial for trial in waiting}.values():
        compile_kernels(settings_for(trial, trial.generations))


def perform(trial: Trial) -> Result:
    training, test = load(trial.dataset)
    stream = _stream(training, trial)
    learner = Learner(settings_for(trial, len(stream)), Schema())
    samples = FIRST_RUN_SAMPLES if trial.seed == 0 else OTHER_RUN_SAMPLES
    samples = samples if trial.configuration in TRACED else 1
    trace, seconds, taken = [], 0.0, 0
    for sample in range(1, samples + 1):
        stop = math.ceil(len(stream) * sample / samples)
        start = time.process_time()
        learner.learn(stream.take(slice(taken, stop)))
        if sample == samples:
            learner.finish()
        seconds, taken = seconds + time.process_time() - start, stop
        if model := learner.champion():
            progress, confusion = learner.progress(), evaluate(model, [test])
            rates = 100 * (confusion.average_dr or 0), 100 * (confusion.accuracy or 0)
            where = 100 * sample / samples, progress.generation
            trace.append(Sample(*where, progress.point_archive_size, *rates))
    if not trace:
        raise UserError(f"{trial.name} gave no model: the data set needs two classes")
    return Result(trial, seconds, trace)


@lru_cache(maxsize=1)
def load(dataset: str) -> tuple[Batch, ...]:
    files = locate(dataset)
    return tuple(concatenate(list(read_batches(path, Schema(), labelled=True))) for path in files)


def _stream(rows: Batch, trial: Trial) -> Batch:
    """The training rows in this run's order, with this run's wrong labels."""
    if trial.noise_percent and rows.labels is not None:
        labels = flip(rows.labels, len(rows.classes), trial.noise_percent / 100, trial.seed)
        rows = replace(rows, labels=labels)
    return rows.take(permutation(len(rows), trial.seed))
