"""How well each register of a program separates two classes. An output above 0 says class 1."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paretostream.pagegp.words import Words, translate
from paretostream.programs.instructions import INSTRUCTION, REGISTERS, Code
from paretostream.programs.interpreter import BLOCK, Floats, new_registers, padded, run
from paretostream.programs.introns import strip_introns
from paretostream.programs.jit import helper, kernel
from paretostream.records.cells import Cells

ALL_REGISTERS = (1 << REGISTERS) - 1

Errors = NDArray[np.int64]
"""Misclassified rows, by output register and then by true class."""


class Patterns(NamedTuple):
    """Rows to learn from. `cells` is padded for the interpreter; `targets` is not."""

    cells: Cells
    targets: NDArray[np.bool_]


class Machine(NamedTuple):
    """The space that running a program needs, since kernels allocate none."""

    code: Code
    effective: Code
    registers: Floats
    outputs: Floats


def new_machine(instructions: int, rows: int) -> Machine:
    return Machine(
        code=np.zeros(instructions, INSTRUCTION),
        effective=np.zeros(instructions, INSTRUCTION),
        registers=new_registers(),
        outputs=np.zeros(padded(rows), np.float32),
    )


@kernel
def count_errors(words: Words, patterns: Patterns, machine: Machine, errors: Errors) -> None:
    """Add the program's errors on the patterns to `errors`."""
    translate(words, machine.code)
    first = strip_introns(machine.code[: len(words)], ALL_REGISTERS, machine.effective)
    code, rows = machine.effective[first:], len(patterns.targets)
    for start in range(0, rows, BLOCK):
        stop = min(start + BLOCK, rows)
        run(code, patterns.cells, start, stop, machine.registers, machine.outputs)
        targets = patterns.targets[start:stop]
        for register in range(REGISTERS):
            _add_errors(machine.registers[register], targets, errors[register])


@helper
def _add_errors(outputs: Floats, targets: NDArray[np.bool_], errors: Errors) -> None:
    false_positives = false_negatives = 0
    for row in range(len(targets)):
        false_positives += (outputs[row] > 0) & ~targets[row]
        false_negatives += (outputs[row] <= 0) & targets[row]
    errors[0] += false_positives
    errors[1] += false_negatives


@helper
def best_register(errors: Errors) -> int:
    """The output register: the first of those with most hits."""
    best = 0
    for register in range(1, REGISTERS):
        if errors[register, 0] + errors[register, 1] < errors[best, 0] + errors[best, 1]:
            best = register
    return best
