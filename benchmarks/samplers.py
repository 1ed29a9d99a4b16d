"""CPU time of the samplers against tournaments on all rows, to the same training error.

Both sides use the same kernels, variation and final choice of individual. The all-rows side holds
its rows in memory, and is not charged for the checks of its progress or for that final choice.
"""

import argparse
import math
import time
from statistics import median
from typing import NamedTuple

import numpy as np

from paretostream.experiments.subsets.protocol import TASKS, Trial, load, perform
from paretostream.pagegp.blocks import BlockStore
from paretostream.pagegp.champion import pick_champion
from paretostream.pagegp.fitness import Patterns
from paretostream.pagegp.population import new_population
from paretostream.pagegp.settings import SAMPLINGS, PageSettings
from paretostream.pagegp.tournament import new_arena, tournament
from paretostream.pagegp.training import compile_kernels
from paretostream.programs.interpreter import padded
from paretostream.programs.random import generator

CHECKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
"""When the all-rows side is checked, in multiples of the sampler's time."""


class Check(NamedTuple):
    seconds: float
    tournaments: int
    error: float


def all_rows(store: BlockStore, label: int) -> Patterns:
    cells, targets = np.zeros((len(store.fields), padded(store.rows))), np.zeros(store.rows, bool)
    for block in range(len(store)):
        block_cells, labels = store.read(block)
        rows = slice(block * store.block_size, block * store.block_size + len(labels))
        cells[:, rows], targets[rows] = block_cells[:, : len(labels)], labels == label
    return Patterns(cells, targets)


class AllRowsRun:
    def __init__(self, store: BlockStore, patterns: Patterns, label: int, seed: int) -> None:
        self.store, self.patterns, self.label = store, patterns, label
        self.random = generator(seed)
        self.population = new_population(len(store.fields), self.random)
        self.arena = new_arena(store.rows, *np.bincount(patterns.targets))
        self.seconds, self.tournaments, self.error = 0.0, 0, math.inf

    def until(self, seconds: float) -> Check:
        """Go on to that much CPU time. The error is the lowest at any check so far."""
        start, no_difficulties = time.process_time() - self.seconds, np.zeros(0, np.int32)
        while self.seconds < seconds:
            tournament(self.population, self.patterns, self.arena, no_difficulties, self.random)
            self.seconds, self.tournaments = time.process_time() - start, self.tournaments + 1
        champion = pick_champion(self.population, self.store, self.label)
        self.error = min(self.error, 100 * champion.error)
        return Check(self.seconds, self.tournaments, self.error)


def sampled(dataset: str, sampling: str, seeds: int) -> Check:
    settings = PageSettings()
    runs = [
        perform(Trial(dataset, sampling, settings.block_size, seed, settings.block_selections))
        for seed in range(seeds)
    ]
    return medians([Check(run.seconds, run.tournaments, run.training_error) for run in runs])


def medians(checks: list[Check]) -> Check:
    return Check(*map(median, zip(*checks, strict=True)))


def show(dataset: str, name: str, check: Check) -> None:
    cells = f"{check.seconds:.2f} | {check.tournaments:,.0f} | {check.error:.2f}"
    print(f"| {dataset} | {name} | {cells} |", flush=True)


def compare(dataset: str, seeds: int, limit: float) -> None:
    samplers = {sampling: sampled(dataset, sampling, seeds) for sampling in SAMPLINGS}
    for sampling, check in samplers.items():
        show(dataset, sampling, check)
    spool, target = load(dataset, PageSettings().block_size)[0], samplers["dss-dss"]
    label = int(spool.class_rows.argmax())
    patterns = all_rows(spool.store, label)
    AllRowsRun(spool.store, patterns, label, 0).until(1e-9)  # Loads the kernel.
    runs = [AllRowsRun(spool.store, patterns, label, seed) for seed in range(seeds)]
    for multiple in (multiple for multiple in CHECKS if multiple <= limit):
        check = medians([run.until(multiple * target.seconds) for run in runs])
        show(dataset, f"all rows, {multiple}× the time", check)
        if check.error <= target.error:
            return


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.samplers", description=__doc__)
    parser.add_argument("--dataset", choices=TASKS, action="append")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--limit", type=float, default=16, help="the longest all-rows multiple")
    options = parser.parse_args()
    compile_kernels()
    print("| Data set | Medians of | CPU seconds | Tournaments | Training error, % |")
    print("|---|---|---|---|---|")
    for dataset in options.dataset or TASKS:
        compare(dataset, options.seeds, options.limit)


if __name__ == "__main__":
    main()
