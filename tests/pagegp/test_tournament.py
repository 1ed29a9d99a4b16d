import numpy as np
import pytest

from paretostream.pagegp.fitness import Patterns, count_errors, new_machine
from paretostream.pagegp.population import new_population
from paretostream.pagegp.tournament import new_arena, tournament
from paretostream.pagegp.words import translate
from paretostream.programs.instructions import INSTRUCTION
from paretostream.programs.interpreter import padded
from paretostream.programs.random import generator
from tests.support.naive import run_registers


def some_patterns(rows):
    cells = np.random.default_rng(rows).integers(-5, 6, (3, padded(rows))).astype(float)
    return Patterns(cells, cells[0, :rows] > 2)


def mistakes(program, patterns):
    """Rows by registers, from the plain interpreter."""
    code = np.zeros(len(program), INSTRUCTION)
    translate(program, code)
    outputs = [run_registers(code, row) for row in patterns.cells.T[: len(patterns.targets)]]
    return (np.array(outputs) > 0) != patterns.targets[:, np.newaxis]


@pytest.mark.parametrize("rows", [1, 50, 300])
def test_errors_of_every_register_match_the_plain_interpreter(rows):
    patterns, population = some_patterns(rows), new_population(3, generator(rows))
    for individual in range(4):
        errors, program = np.zeros((8, 2), np.int64), population.program(individual)
        count_errors(program, patterns, new_machine(256, rows), errors)
        wrong = mistakes(program, patterns)
        assert list(errors[:, 0]) == list(wrong[~patterns.targets].sum(axis=0))
        assert list(errors[:, 1]) == list(wrong[patterns.targets].sum(axis=0))


@pytest.mark.parametrize("seed", range(8))
def test_children_of_the_two_cheapest_replace_the_two_dearest(seed):
    patterns, random, arena = some_patterns(50), generator(seed), new_arena(50, 700, 300)
    population, difficulties = new_population(3, random), np.zeros(50, np.int32)
    population.hits[:] = 7
    before = [population.program(individual).copy() for individual in range(125)]

    tournament(population, patterns, arena, difficulties, random)

    ranked = list(arena.entrants[:4])
    assert len(set(ranked)) == 4
    tables = [mistakes(before[individual], patterns) for individual in ranked]
    wrong = np.array([table[:, table.sum(axis=0).argmin()] for table in tables])
    costs = wrong @ np.where(patterns.targets, 1 / 300, 1 / 700)
    assert list(arena.costs) == pytest.approx(list(costs))
    assert list(arena.costs) == sorted(arena.costs)
    assert list(difficulties) == list(wrong.sum(axis=0))
    assert list(population.hits[ranked]) == [*(7 + (~wrong[:2]).sum(axis=1)), 0, 0]
    for parent, child in zip(ranked[:2], ranked[2:], strict=True):
        # A page of one instruction, a mutation and a swap touch four places at most.
        assert (population.program(child) != before[parent]).sum() <= 4
    for individual in set(range(125)) - set(ranked[2:]):
        assert np.array_equal(population.program(individual), before[individual])
