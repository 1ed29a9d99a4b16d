"""The vector interpreter against its plain twin, on random programs and awkward cells."""

import numba
import numpy as np
import pytest

from paretostream.programs import interpreter
from paretostream.programs.assembly import assemble, categories_in, disassemble
from paretostream.programs.instructions import INSTRUCTION, REGISTERS, Op, Source
from paretostream.programs.interpreter import BLOCK, new_registers, padded
from paretostream.programs.introns import effective
from paretostream.programs.jit import OPTIONS
from paretostream.records.cells import MISSING, category_bits
from tests.support import naive

FIELDS = 5
CATEGORIES = np.array([category_bits(text) for text in "ab"]).view(np.float64)
AWKWARD = np.array([0, 1, -1, 1e-35, 1e38, -1e300, 2.0**24 + 1, MISSING, *CATEGORIES])
run = numba.njit(**OPTIONS)(interpreter.run)


def random_cells(random, rows):
    cells = random.normal(size=(FIELDS, padded(rows))) * 10.0 ** random.integers(-2, 3, (FIELDS, 1))
    awkward = random.random(cells.shape) < 0.2
    cells[awkward] = random.choice(AWKWARD, awkward.sum())
    return cells


def random_instruction(random):
    source = random.choice([*Source, *[Source.REGISTER] * 5, *[Source.NUMBER] * 3])
    index = random.integers({Source.REGISTER: 3, Source.ONE: 1}.get(source, FIELDS))
    low = random.choice([0, 1, random.normal()]) if source >= Source.NUMBER else 0
    if source >= Source.IS:
        low = random.choice([MISSING, *CATEGORIES])
    high = low + random.choice([-2, 0.5]) if source == Source.RAMP else 0
    scale = random.choice([1, 1, 0, random.normal()], p=[0.4, 0.3, 0.02, 0.28])
    return random.choice(list(Op)), random.integers(3), source, index, scale, low, high


def random_program(random):
    lines = [random_instruction(random) for _ in range(random.integers(1, 30))]
    return np.array(lines, INSTRUCTION)


def bids_of(code, cells, start=0):
    bids = np.full(cells.shape[1], np.nan, np.float32)
    run(code, cells, start, cells.shape[1], new_registers(), bids)
    return bids


@pytest.mark.parametrize("seed", range(4))
def test_every_register_equals_the_plain_twins(seed):
    random, registers, bids = np.random.default_rng(seed), new_registers(), np.zeros(32, np.float32)
    for _ in range(60):
        code, cells = random_program(random), random_cells(random, 32)
        code["target"] += np.uint8(random.integers(REGISTERS - 2))
        run(code, cells, 0, 32, registers, bids)
        expected = [naive.run_registers(code, row) for row in cells.T]
        assert registers[:REGISTERS, :32].T.tolist() == expected
        assert bids.tolist() == [row[0] for row in expected]


def test_rows_past_one_block_are_run_and_rows_before_the_start_are_left():
    random = np.random.default_rng(0)
    for _ in range(10):
        code, cells = random_program(random), random_cells(random, 2 * BLOCK + 40)
        bids = bids_of(code, cells, start=16)
        assert np.isnan(bids[:16]).all()
        assert bids[16:].tolist() == [naive.run_program(code, row) for row in cells.T[16:]]


@pytest.mark.parametrize("op", [Op.COS, Op.LOG, Op.EXP])
def test_a_series_gives_the_nearest_float32_across_the_whole_range(op):
    random = np.random.default_rng(op)
    sizes = 2.0 ** np.concatenate([random.uniform(-126, 127, 4096), random.uniform(-8, 21, 16384)])
    cells = (sizes * random.choice([-1, 1], len(sizes))).astype(np.float32).astype(np.float64)
    code = np.array([(op, 0, Source.NUMBER, 0, 1, 0, 0)], INSTRUCTION)
    expected = [naive.operate(op, 0.0, cell) for cell in cells.tolist()]
    assert bids_of(code, cells[np.newaxis]).tolist() == expected


def test_removing_introns_keeps_the_bids_and_leaves_nothing_more_to_remove():
    random, removed = np.random.default_rng(0), 0
    for _ in range(300):
        code, cells = random_program(random), random_cells(random, 32)
        stripped = effective(code)
        assert bids_of(stripped, cells).tolist() == bids_of(code, cells).tolist()
        assert len(effective(stripped)) == len(stripped)
        removed += len(code) - len(stripped)
    assert removed > 1000


def test_an_overwritten_or_unread_register_is_an_intron():
    lines = ["r0+=x0@0", "r1+=x1@0", "r2+=x2@0", "r0=cos r1", "r1*=r0", "r0-=x3@0"]
    stripped = effective(assemble(lines, FIELDS, []))
    assert disassemble(stripped, []) == ["r1+=x1@0", "r0=cos r1", "r0-=x3@0"]


def test_a_program_comes_back_from_its_text_bit_for_bit():
    random = np.random.default_rng(0)
    for _ in range(200):
        code = random_program(random)
        categories = sorted(set(categories_in(code)))
        assert (
            assemble(disassemble(code, categories), FIELDS, categories).tobytes() == code.tobytes()
        )
