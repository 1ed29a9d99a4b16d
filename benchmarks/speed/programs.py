"""Program evaluation beside pyoperon: the same random formulas and rows, on one thread.

Each formula is a tree for Operon and register code for us, and the two must agree before they are
timed. An operation is one node of the tree on one row, which is how Operon counts. Each side takes
the rows in its own order: ours by blocks, whose copying is timed, and Operon's a tree at a time.
"""

import time
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numba
import numpy as np
import pyoperon as operon

from benchmarks.speed.row import Row
from paretostream.programs.blocks import gather
from paretostream.programs.instructions import INSTRUCTION, Op, Source
from paretostream.programs.interpreter import BLOCK, aligned_zeros, new_registers, run
from paretostream.programs.jit import OPTIONS

OPERON_NODES = {
    Op.ADD: operon.NodeType.Add,
    Op.SUB: operon.NodeType.Sub,
    Op.MUL: operon.NodeType.Mul,
    Op.DIV: operon.NodeType.Div,
    Op.COS: operon.NodeType.Cos,
    Op.LOG: operon.NodeType.Logabs,
    Op.EXP: operon.NodeType.Exp,
}
ARITHMETIC = (Op.ADD, Op.SUB, Op.MUL, Op.DIV)
INSTRUCTION_SETS = {"arithmetic": ARITHMETIC, "with cos, log, exp": tuple(OPERON_NODES)}
# Rows, fields and formulas: about a point population, and a large batch.
SHAPES = ((128, 10, 4000), (65_536, 40, 100))
OPERATORS = 24


class Leaf(NamedTuple):
    field: int
    scale: float


class Branch(NamedTuple):
    op: Op
    arguments: tuple


def grow(generator: np.random.Generator, ops: tuple[Op, ...], fields: int, operators: int):
    if operators == 0:
        return Leaf(int(generator.integers(fields)), generator.uniform(0.5, 1.5))
    op = ops[generator.integers(len(ops))]
    sizes = [operators - 1]
    if op in ARITHMETIC:
        # With the smaller argument second, a formula never needs more registers than there are.
        smaller = int(generator.integers((operators + 1) // 2))
        sizes = [operators - 1 - smaller, smaller]
    return Branch(op, tuple(grow(generator, ops, fields, size) for size in sizes))


def to_code(formula, target: int = 0, op: Op = Op.SET) -> list[tuple]:
    """Instructions that apply `op` to the target register and the formula's value."""
    if isinstance(formula, Leaf):
        return [(op, target, Source.NUMBER, formula.field, formula.scale, 0, 0)]
    if op != Op.SET:
        scratch = target + 1 if op in ARITHMETIC else target
        return [*to_code(formula, scratch), (op, target, Source.REGISTER, scratch, 1, 0, 0)]
    *first, last = formula.arguments
    return (to_code(first[0], target) if first else []) + to_code(last, target, formula.op)


def to_nodes(formula, hashes: list[int]) -> list[operon.Node]:
    """Operon's postfix order, in which the first argument comes last."""
    if isinstance(formula, Leaf):
        node = operon.Node(operon.NodeType.Variable, hashes[formula.field])
        node.Value = formula.scale
        return [node]
    below = [node for argument in formula.arguments[::-1] for node in to_nodes(argument, hashes)]
    return [*below, operon.Node(OPERON_NODES[formula.op])]


@numba.njit(**OPTIONS)
def run_all(code, ends, cells, scratch, bids):
    """In the order that predicting takes: gather a block of rows, then run every program on it."""
    columns, block, registers = scratch
    for first in range(0, cells.shape[1], BLOCK):
        rows = min(BLOCK, cells.shape[1] - first)
        gather(cells, columns, first, rows, block)
        for program in range(len(bids)):
            instructions = code[ends[program] : ends[program + 1]]
            run(instructions, block, np.int64(0), rows, registers, bids[program][first:])


def fastest_cpu_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(15))


def compare(ops: tuple[Op, ...], rows: int, fields: int, count: int) -> tuple[float, float]:
    """Operations a second: ours, then Operon's."""
    generator = np.random.default_rng(0)
    table = generator.normal(size=(fields, rows)).astype(np.float32)
    formulas = [grow(generator, ops, fields, OPERATORS) for _ in range(count)]

    programs = [np.array(to_code(formula), INSTRUCTION) for formula in formulas]
    code, ends = np.concatenate(programs), np.cumsum([0, *map(len, programs)])
    scratch = np.arange(fields), aligned_zeros((fields, BLOCK), np.float64), new_registers()
    cells, bids = table.astype(np.float64), aligned_zeros((count, rows), np.float32)
    ours = fastest_cpu_seconds(lambda: run_all(code, ends, cells, scratch, bids))

    dataset = operon.Dataset(table.T)
    hashes = [variable.Hash for variable in sorted(dataset.Variables, key=lambda v: v.Index)]
    trees = [operon.Tree(to_nodes(formula, hashes)).UpdateNodes() for formula in formulas]
    values = np.zeros_like(bids)
    span = operon.Range(0, rows)
    peer = fastest_cpu_seconds(lambda: operon.EvaluateTrees(trees, dataset, span, values.ravel()))

    # They differ where a value overflows, which we count as 0, and where rounding is amplified.
    agreement = np.isclose(bids, values, rtol=1e-2, atol=1e-3).mean()
    if agreement < 0.9:
        raise RuntimeError(f"the two interpreters agree on only {agreement:.0%} of the values")
    operations = rows * sum(tree.Length for tree in trees)
    return operations / ours, operations / peer


def measure() -> Iterator[Row]:
    for (name, ops), (rows, fields, count) in product(INSTRUCTION_SETS.items(), SHAPES):
        ours, peer = compare(ops, rows, fields, count)
        case = f"{name}, {rows:,} rows of {fields} fields"
        yield Row("Program evaluation", case, ours, peer, "pyoperon", "operations/s", 4)
