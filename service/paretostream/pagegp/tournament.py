"""One steady-state tournament: the children of the better two replace the worse two."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.pagegp.fitness import (
    Errors,
    Machine,
    Patterns,
    best_register,
    count_errors,
    new_machine,
)
from paretostream.pagegp.population import (
    MAX_LENGTH,
    POPULATION_SIZE,
    Population,
    adapt_page_size,
    clone,
)
from paretostream.pagegp.variation import vary
from paretostream.programs.instructions import REGISTERS
from paretostream.programs.jit import helper, kernel
from paretostream.programs.random import Generator, below

TOURNAMENT_SIZE = 4


class Arena(NamedTuple):
    """The space that a tournament needs."""

    machine: Machine
    entrants: NDArray[np.int64]
    """All the individuals, in some order. The first four compete, and end up ranked."""
    costs: NDArray[np.float64]
    errors: Errors
    class_rows: NDArray[np.int64]
    """Training rows of class 0 and of class 1."""


def new_arena(rows: int, negatives: int, positives: int) -> Arena:
    return Arena(
        machine=new_machine(MAX_LENGTH, rows),
        entrants=np.arange(POPULATION_SIZE, dtype=np.int64),
        costs=np.zeros(TOURNAMENT_SIZE),
        errors=np.zeros((REGISTERS, 2), np.int64),
        class_rows=np.array([negatives, positives], np.int64),
    )


@kernel
def tournament(
    population: Population,
    patterns: Patterns,
    arena: Arena,
    difficulties: NDArray[np.int32],
    random: Generator,
) -> None:
    """Hold a tournament, and add to each row's difficulty the entrants that got it wrong.

    `difficulties` must be empty when there are more rows than the interpreter runs at a time.
    """
    entrants, costs = arena.entrants, arena.costs
    for place in range(TOURNAMENT_SIZE):
        drawn = place + below(random, POPULATION_SIZE - place)
        entrants[place], entrants[drawn] = entrants[drawn], entrants[place]
        costs[place] = _compete(population, entrants[place], patterns, arena, difficulties)
        while place > 0 and costs[place] < costs[place - 1]:
            costs[place], costs[place - 1] = costs[place - 1], costs[place]
            entrants[place], entrants[place - 1] = entrants[place - 1], entrants[place]
            place -= 1
    clone(population, entrants[0], entrants[2])
    clone(population, entrants[1], entrants[3])
    first = population.words[entrants[2]][: population.lengths[entrants[2]]]
    second = population.words[entrants[3]][: population.lengths[entrants[3]]]
    vary(first, second, population.paging[0]["size"], population.inputs, random)
    adapt_page_size(population.paging[0], costs[0])


@helper
def _compete(
    population: Population,
    individual: int,
    patterns: Patterns,
    arena: Arena,
    difficulties: NDArray[np.int32],
) -> float:
    """Score an individual by its best register. An error costs 1/(# in class), by Table 3."""
    errors, targets = arena.errors, patterns.targets
    for register in range(REGISTERS):
        errors[register, 0] = errors[register, 1] = 0
    words = population.words[individual][: population.lengths[individual]]
    count_errors(words, patterns, arena.machine, errors)
    register = best_register(errors)
    population.hits[individual] += len(targets) - errors[register, 0] - errors[register, 1]
    outputs = arena.machine.registers[register]
    for row in range(len(difficulties)):
        difficulties[row] += (outputs[row] > 0) != targets[row]
    negatives, positives = arena.class_rows[0], arena.class_rows[1]
    return float(errors[register, 0] / negatives + errors[register, 1] / positives)
