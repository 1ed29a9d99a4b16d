"""From a genome to the code that runs: the same bids for less work.

Besides its structural introns, a genome is full of instructions that do nothing because a
register is still zero.
"""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import REGISTERS, Code, Op, Source
from paretostream.programs.introns import strip_introns
from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.sbb.paper.state import Genome

KEEPS_TARGET = 1 << Op.ADD | 1 << Op.SUB
GIVES_ZERO = 1 << Op.MUL | 1 << Op.DIV | 1 << Op.LOG
GIVES_ONE = 1 << Op.COS | 1 << Op.EXP
"""These three sets of operations say what follows from an operand of zero."""
KEEPS_ZERO = 1 << Op.MUL | 1 << Op.DIV | 1 << Op.FLIP
"""The operations that leave a target of zero as it is."""
HASH_FACTOR = 0x2545F4914F6CDD1D


@helper
def translate(
    genome: Genome, origins: NDArray[np.float64], spare: Genome, code: Code
) -> tuple[int, int]:
    """Fill the start of `code`. Returns how many instructions that took, and a hash of them."""
    zeros, size, fingerprint = (1 << REGISTERS) - 1, 0, 0
    for gene in spare[strip_introns(genome, as_int(1), spare) :]:
        # Flags are 0 or 1, not branches, which the CPU could not predict.
        op, target, index = as_int(gene["op"]), as_int(gene["target"]), as_int(gene["index"])
        reads_register = as_int(gene["source"] == Source.REGISTER)
        zero_operand, was_zero = (zeros >> (index & 7)) & reads_register, (zeros >> target) & 1
        keeps = (KEEPS_TARGET >> op) & zero_operand
        is_zero = ((keeps | KEEPS_ZERO >> op) & was_zero) | ((GIVES_ZERO >> op) & zero_operand)
        zeros ^= (was_zero ^ is_zero) << target
        _express(gene, origins, (GIVES_ONE >> op) & zero_operand, code[size])
        acts = 1 ^ (keeps | (was_zero & is_zero))
        size += acts
        word = index << 8 | op << 4 | target << 1 | reads_register
        fingerprint += acts * (fingerprint * (HASH_FACTOR - 1) + word)
    return size, fingerprint


@inlined
def _express(gene: Record, origins: NDArray[np.float64], is_one: int, instruction: Record) -> None:
    instruction["op"] = Op.SET.value if is_one else gene["op"]
    instruction["source"] = Source.ONE.value if is_one else gene["source"]
    instruction["target"], instruction["index"] = gene["target"], gene["index"] * (1 - is_one)
    is_field = gene["source"] == Source.NUMBER
    instruction["scale"] = 1.0
    origin = origins[gene["index"] * is_field]
    instruction["low"] = origin if is_field else 0.0
