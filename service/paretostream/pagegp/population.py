"""The programs, and the working page size that their crossover uses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.pagegp.words import Words, random_word
from paretostream.programs.jit import helper, kernel
from paretostream.programs.random import Generator, below

POPULATION_SIZE = 125
MAX_PAGES = 32
PAGE_SIZE = 8
MAX_LENGTH = MAX_PAGES * PAGE_SIZE
PLATEAU_TOURNAMENTS = 10

PAGING = np.dtype(
    [("size", np.int64), ("tournaments", np.int64), ("sum", np.float64), ("last_sum", np.float64)]
)


class Population(NamedTuple):
    words: Words
    lengths: NDArray[np.int64]
    hits: NDArray[np.int64]
    """What each individual has scored in tournaments on the current block, since its birth."""
    paging: NDArray[np.void]
    """One PAGING record."""
    inputs: int

    def program(self, individual: int) -> Words:
        return self.words[individual, : self.lengths[individual]]


def new_population(inputs: int, random: Generator) -> Population:
    population = Population(
        words=np.zeros((POPULATION_SIZE, MAX_LENGTH), np.int64),
        lengths=np.zeros(POPULATION_SIZE, np.int64),
        hits=np.zeros(POPULATION_SIZE, np.int64),
        paging=np.array([(1, 0, 0.0, np.nan)], PAGING),
        inputs=inputs,
    )
    _randomise(population, random)
    return population


@kernel
def _randomise(population: Population, random: Generator) -> None:
    for individual in range(POPULATION_SIZE):
        population.lengths[individual] = PAGE_SIZE * (1 + below(random, MAX_PAGES))
        for position in range(population.lengths[individual]):
            population.words[individual, position] = random_word(population.inputs, random)


@helper
def clone(population: Population, parent: int, child: int) -> None:
    population.lengths[child] = population.lengths[parent]
    population.hits[child] = 0
    for position in range(population.lengths[parent]):
        population.words[child, position] = population.words[parent, position]


@helper
def adapt_page_size(paging: np.void, best_cost: float) -> None:
    """Go round 1, 2, 4, 8 by a step whenever the tournaments' winners reach a plateau."""
    paging["tournaments"] += 1
    paging["sum"] += best_cost
    if paging["tournaments"] % PLATEAU_TOURNAMENTS == 0:
        if paging["sum"] == paging["last_sum"]:
            paging["size"] = 1 if paging["size"] == PAGE_SIZE else 2 * paging["size"]
        paging["last_sum"] = paging["sum"]
        paging["sum"] = 0.0
