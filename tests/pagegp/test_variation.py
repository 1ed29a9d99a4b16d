from collections import Counter

import numba
import numpy as np
import pytest

from paretostream.pagegp import population, variation, words
from paretostream.programs.instructions import INSTRUCTION, Op, Source
from paretostream.programs.random import generator

cross_pages = numba.njit(variation.cross_pages)
mutate = numba.njit(variation.mutate)
swap = numba.njit(variation.swap)
vary = numba.njit(variation.vary)


def translated(program):
    code = np.zeros(len(program), INSTRUCTION)
    words.translate(program, code)
    return code


def all_legal(program, inputs):
    return all(words.is_legal(int(word), inputs) for word in program)


def test_new_programs_are_whole_pages_of_the_papers_instructions():
    people = population.new_population(14, generator(1))
    assert len(people.lengths) == 125
    assert set(people.lengths) <= set(range(8, 257, 8))
    assert len(set(people.lengths)) > 25
    code = translated(np.concatenate([people.program(i) for i in range(125)]))
    inputs, registers, constants = (
        code[code["source"] == source] for source in (Source.NUMBER, Source.REGISTER, Source.ONE)
    )
    shares = np.array([len(inputs), len(registers), len(constants)]) / len(code)
    assert shares == pytest.approx(np.array([4, 1, 0.5]) / 5.5, abs=0.015)
    assert set(inputs["index"]) == set(range(14))
    assert set(registers["index"]) == set(code["target"]) == set(range(8))
    assert set(inputs["op"]) == set(registers["op"]) == {Op.ADD, Op.SUB, Op.MUL, Op.DIV}
    assert set(inputs["scale"]) == set(registers["scale"]) == {1}
    assert set(constants["op"]) == {Op.SET}
    assert len(set(constants["scale"])) > 240
    assert set(constants["scale"]) <= set(range(256))


@pytest.mark.parametrize("page_size", [1, 2, 4, 8])
def test_crossover_exchanges_exactly_one_aligned_page(page_size):
    random, places = generator(page_size), set()
    for _ in range(4000):
        first, second = np.arange(8), np.arange(100, 124)
        cross_pages(first, second, page_size, random)
        here, there = np.flatnonzero(first >= 100), np.flatnonzero(second < 100)
        assert list(here) == list(range(here[0], here[0] + page_size)) == list(second[there])
        assert list(first[here]) == list(there + 100)
        places.add((here[0], there[0]))
    assert places == {(a, b) for a in range(0, 8, page_size) for b in range(0, 24, page_size)}


@pytest.mark.parametrize("inputs", [1, 5, 64, 1000])
def test_mutation_changes_one_instruction_into_a_legal_one(inputs):
    random, changed, modes = generator(inputs), set(), set()
    program = population.new_population(inputs, random).program(0)[:8].copy()
    for _ in range(500):
        before = program.copy()
        mutate(program, inputs, random)
        (position,) = np.flatnonzero(program != before)
        changed.add(position)
        modes.add(program[position] & words.MODE_MASK)
        assert all_legal(program, inputs)
    assert changed == set(range(8))
    assert modes == {0, 1, 2}


def test_swap_exchanges_two_instructions_anywhere():
    random, pairs = generator(2), set()
    for _ in range(1000):
        program = np.arange(8)
        swap(program, random)
        assert sorted(program) == list(range(8))
        pairs.add(tuple(np.flatnonzero(program != np.arange(8))))
    assert pairs == {(), *((a, b) for b in range(8) for a in range(b))}


def test_operators_are_applied_at_the_papers_rates():
    random, seen, trials = generator(3), Counter(), 4000
    parents = np.arange(512).reshape(2, 256) << words.OPCODE_SHIFT
    for _ in range(trials):
        first, second = parents.copy()
        vary(first, second, 8, 4, random)
        seen["crossed"] += np.isin(first, parents[1]).sum() >= 7
        seen["mutated"] += not np.isin(first, parents).all()
        own = np.isin(first, parents[0])
        seen["swapped"] += (first[own] != parents[0][own]).any()
    rates = {name: count / trials for name, count in seen.items()}
    assert rates == pytest.approx({"crossed": 0.9, "mutated": 0.5, "swapped": 0.9}, abs=0.03)


def page_sizes(costs):
    paging = population.new_population(1, generator(0)).paging
    for best_cost in costs:
        population.adapt_page_size(paging[0], best_cost)
        yield paging["size"][0]


def test_page_size_steps_round_on_a_plateau():
    assert list(page_sizes([0.5] * 60))[9::10] == [1, 2, 4, 8, 1, 2]


def test_page_size_stays_while_fitness_moves():
    assert set(page_sizes(np.linspace(1, 0, 60))) == {1}
