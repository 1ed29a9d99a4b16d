"""Structural introns: instructions whose result never reaches the output register."""

import numpy as np

from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.programs.jit import as_int, kernel

OVERWRITING_OPS = 1 << Op.SET | 1 << Op.COS | 1 << Op.LOG | 1 << Op.EXP
"""Bits of the operations that do not read their target."""


@kernel
def strip_introns(genome: Code, outputs: int, out: Code) -> int:
    """Copy the instructions that reach a register in the bit mask `outputs` to the END of `out`.

    `out` is at least as long as the genome. Returns the index in it of the first one.
    """
    needed = outputs
    first = len(out)
    for position in range(len(genome) - 1, -1, -1):
        instruction = genome[np.uint64(position)]
        # Free of branches, since evolved code gives the CPU nothing to predict them by.
        target = as_int(instruction["target"])
        overwritten = ((OVERWRITING_OPS >> as_int(instruction["op"])) & 1) << target
        live = needed >> target
        reads = live & as_int(instruction["source"] == Source.REGISTER)
        needed = (needed & ~overwritten) | reads << (as_int(instruction["index"]) & 7)
        out[np.uint64(first - 1)] = instruction
        first -= live & 1
    return first


def effective(genome: Code, output: int = 0) -> Code:
    """The program without its introns."""
    out = np.zeros(len(genome), INSTRUCTION)
    return out[strip_introns(np.array(genome), 1 << output, out) :]
