"""Steps 13 and 16: the best individual on all the training rows, without its introns."""

from typing import NamedTuple

import numpy as np

from paretostream.pagegp.blocks import BlockStore
from paretostream.pagegp.fitness import Patterns, count_errors, new_machine
from paretostream.pagegp.population import MAX_LENGTH, POPULATION_SIZE, Population
from paretostream.pagegp.words import translate
from paretostream.programs.instructions import INSTRUCTION, REGISTERS, Code
from paretostream.programs.introns import effective

RARE_SHARE = 0.1
"""Most hits would go to a program that ignores a class this rare, so the lowest cost wins then."""


class Champion(NamedTuple):
    label: int
    code: Code
    register: int
    length: int
    """Instructions before introns were removed."""
    error: float
    detection_rate: float
    false_positive_rate: float
    """All three on the training rows. The rates are smoothed, so never quite 0 or 1."""


def pick_champion(population: Population, store: BlockStore, label: int) -> Champion:
    errors = np.zeros((POPULATION_SIZE, REGISTERS, 2), np.int64)
    rows = np.zeros(2, np.int64)
    machine = new_machine(MAX_LENGTH, min(store.rows, store.block_size))
    for block in range(len(store)):
        cells, labels = store.read(block)
        patterns = Patterns(cells, labels == label)
        rows += np.bincount(patterns.targets, minlength=2)
        for individual in range(POPULATION_SIZE):
            count_errors(population.program(individual), patterns, machine, errors[individual])
    losses = errors / rows if rows.min() < RARE_SHARE * rows.sum() else errors
    individual, register = divmod(int(losses.sum(axis=2).argmin()), REGISTERS)
    words = population.program(individual)
    code = np.zeros(len(words), INSTRUCTION)
    translate(words, code)
    wrong = errors[individual, register]
    false_alarms, misses = ((wrong + 0.5) / (rows + 1)).tolist()
    rates = int(wrong.sum()) / store.rows, 1 - misses, false_alarms
    return Champion(label, effective(code, register), register, len(words), *rates)
