"""Program 1 of the paper: tournaments on subsets, drawn from blocks, drawn from disk."""

import numpy as np
from numpy.typing import NDArray

from paretostream.pagegp.block_sampler import BlockSampler
from paretostream.pagegp.fitness import Patterns, count_errors
from paretostream.pagegp.population import Population, new_population
from paretostream.pagegp.settings import PageSettings
from paretostream.pagegp.spool import Spool
from paretostream.pagegp.subset_sampler import (
    SUBSET_SIZE,
    SubsetSampler,
    new_subset_sampler,
    report_difficulties,
    select_subset,
)
from paretostream.pagegp.tournament import TOURNAMENT_SIZE, Arena, new_arena, tournament
from paretostream.programs.interpreter import padded
from paretostream.programs.jit import helper, kernel
from paretostream.programs.random import Generator, generator

TOURNAMENTS_PER_SUBSET = 6
WORST_DIFFICULTY = TOURNAMENTS_PER_SUBSET * TOURNAMENT_SIZE


def evolve(spool: Spool, label: int, settings: PageSettings) -> tuple[Population, int]:
    """Evolve programs that tell one label from the rest. Also count the tournaments held."""
    store, random = spool.store, generator(settings.seed)
    positives = int(spool.class_rows[label])
    population = new_population(len(store.fields), random)
    arena = new_arena(min(store.rows, store.block_size), store.rows - positives, positives)
    blocks = BlockSampler(len(store), settings.sampling, WORST_DIFFICULTY, settings.seed)
    for _ in range(settings.block_selections):
        index = blocks.select()
        cells, labels = store.read(index)
        block = Patterns(cells, labels == label)
        population.hits[:] = 0
        difficulty = _learn_block(
            population,
            arena,
            block,
            _new_subset(block),
            new_subset_sampler(len(labels), WORST_DIFFICULTY),
            (blocks.subsets(index), blocks.difficulties[index]),
            random,
        )
        blocks.report(index, _best_error(population, block, arena), difficulty)
    return population, int(population.paging[0]["tournaments"])


Subset = tuple[Patterns, NDArray[np.int32]]
"""The rows of a subset, and their difficulties."""


def _new_subset(block: Patterns) -> Subset:
    rows = min(SUBSET_SIZE, len(block.targets))
    patterns = Patterns(np.zeros((len(block.cells), padded(rows))), np.zeros(rows, np.bool_))
    return patterns, np.zeros(rows, np.int32)


@kernel
def _learn_block(
    population: Population,
    arena: Arena,
    block: Patterns,
    subset: Subset,
    sampler: SubsetSampler,
    history: tuple[int, float],
    random: Generator,
) -> float:
    """Steps 5 to 11. `history` is the block's due of subsets and its difficulty, then updated."""
    patterns, difficulties = subset
    subsets, block_difficulty = history
    for _ in range(subsets):
        select_subset(sampler, random)
        _gather(block, sampler.subset, subset)
        for _ in range(TOURNAMENTS_PER_SUBSET):
            tournament(population, patterns, arena, difficulties, random)
        block_difficulty = report_difficulties(sampler, difficulties, block_difficulty)
    return block_difficulty


@helper
def _gather(block: Patterns, rows: NDArray[np.int32], subset: Subset) -> None:
    patterns, difficulties = subset
    for field in range(len(block.cells)):
        for slot in range(len(rows)):
            patterns.cells[field, slot] = block.cells[field, rows[slot]]
    for slot in range(len(rows)):
        patterns.targets[slot] = block.targets[rows[slot]]
        difficulties[slot] = 0


def _best_error(population: Population, block: Patterns, arena: Arena) -> float:
    """E_b: the error over the whole block of the individual that has gathered most hits on it."""
    arena.errors[:] = 0
    best = population.program(int(population.hits.argmax()))
    count_errors(best, block, arena.machine, arena.errors)
    return int(arena.errors.sum(axis=1).min()) / len(block.targets)
