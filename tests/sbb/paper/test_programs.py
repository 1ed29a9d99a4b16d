"""Invariants of the program mutations, and the translation that makes genomes quick to run."""

from collections import Counter

import numba
import numpy as np
import pytest

from paretostream.programs.instructions import INSTRUCTION, Op, Source
from paretostream.programs.introns import effective
from paretostream.programs.random import generator
from paretostream.sbb.paper import programs, translation
from paretostream.sbb.paper.state import GENE, MAX_LENGTH
from tests.support import naive
from tests.support.paper import literal_code

FIELDS = 11
draw_program, mutate_program = map(numba.njit, (programs.draw_program, programs.mutate_program))
delete_one, insert_one = map(numba.njit, (programs.delete_one, programs.insert_one))
change_one, swap_two = map(numba.njit, (programs.change_one, programs.swap_two))
translate = numba.njit(translation.translate)


@pytest.fixture
def rng():
    return generator(1)


def drawn(rng, count=1000):
    """Each genome, its length, and its genes as a list that no operator touches."""
    for _ in range(count):
        genome = np.zeros(MAX_LENGTH, GENE)
        length = draw_program(genome, FIELDS, rng)
        yield genome, length, genome[:length].tolist()


def is_legal(genes):
    limits = {Source.REGISTER: 8, Source.NUMBER: FIELDS}
    return 1 <= len(genes) <= 48 and all(
        Op.ADD <= op <= Op.FLIP and target < 8 and index < limits[source]
        for op, target, source, index in genes
    )


def lacking_one(genes):
    return [genes[:place] + genes[place + 1 :] for place in range(len(genes))]


def test_random_programs_cover_every_length_and_legal_instruction(rng):
    all_genes = [genes for _, _, genes in drawn(rng)]
    assert all(map(is_legal, all_genes))
    assert {len(genes) for genes in all_genes} == set(range(1, 49))
    assert len({gene for genes in all_genes for gene in genes}) == 8 * 8 * (8 + FIELDS)


def test_deletion_removes_one_instruction_but_never_the_last(rng):
    for genome, length, before in drawn(rng):
        after = genome[: delete_one(genome, length, rng)].tolist()
        assert after in (lacking_one(before) if length > 1 else [before])


def test_insertion_adds_one_instruction_while_there_is_room(rng):
    for genome, length, before in drawn(rng):
        after = genome[: insert_one(genome, length, FIELDS, rng)].tolist()
        assert is_legal(after)
        assert before in (lacking_one(after) if length < MAX_LENGTH else [after])


def test_a_change_touches_one_part_of_one_instruction(rng):
    parts = set()
    for genome, length, before in drawn(rng):
        change_one(genome, length, FIELDS, rng)
        after = genome[:length].tolist()
        places, changed = np.nonzero(np.not_equal(before, after))
        assert is_legal(after)
        assert len(set(places)) <= 1
        parts.add(tuple(GENE.names[part] for part in changed))
    assert parts == {(), ("op",), ("target",), ("index",), ("source",), ("source", "index")}


def test_a_swap_exchanges_two_instructions(rng):
    moves = Counter()
    for genome, length, before in drawn(rng):
        swap_two(genome, length, rng)
        after = genome[:length].tolist()
        assert sorted(after) == sorted(before)
        moves[int(np.not_equal(before, after).any(axis=1).sum())] += 1
    assert set(moves) == {0, 2}
    assert moves[2] > 950


def test_a_long_line_of_mutants_stays_legal_and_grows_as_often_as_it_shrinks(rng):
    steps = Counter()
    for genome, length, _ in drawn(rng, 20):
        for _ in range(400):
            before, length = length, mutate_program(genome, length, FIELDS, rng)
            assert is_legal(genome[:length].tolist())
            steps[length - before] += 1 / 8000
    assert steps == pytest.approx({-1: 0.25, 0: 0.5, 1: 0.25}, abs=0.02)


def test_a_translation_bids_as_its_genome_does_with_fewer_instructions(rng):
    random, saved, by_fingerprint = np.random.default_rng(0), 0, {}
    origins = random.integers(2, size=FIELDS) * 1000.0
    for genome, length, _ in drawn(rng):
        code, literal = np.zeros(MAX_LENGTH, INSTRUCTION), literal_code(genome[:length], origins)
        size, fingerprint = translate(genome[:length], origins, np.zeros_like(genome), code)
        rows = origins + random.normal(size=(3, FIELDS))
        for row in rows:
            assert naive.run_program(code[:size], row) == naive.run_program(literal, row)
        assert by_fingerprint.setdefault(fingerprint, code[:size].tolist()) == code[:size].tolist()
        saved += len(effective(literal)) - size
    assert saved > 500
