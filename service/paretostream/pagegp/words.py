"""Instructions as machine words, which is what the exclusive-or mutation works on.

From the lowest bit: mode 2, opcode 2, target 3, register 3, constant 8, input 16.
"""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import Code, Op, Source
from paretostream.programs.jit import helper, kernel
from paretostream.programs.random import Generator, below, uniform

Words = NDArray[np.int64]

INPUT_MODE, REGISTER_MODE, CONSTANT_MODE = range(3)
INPUT_WEIGHT, REGISTER_WEIGHT, CONSTANT_WEIGHT = 4.0, 1.0, 0.5
MODE_MASK = 3
OPCODE_SHIFT, TARGET_SHIFT, REGISTER_SHIFT, CONSTANT_SHIFT, INPUT_SHIFT = 2, 4, 7, 10, 18


@helper
def random_word(inputs: int, random: Generator) -> int:
    """The mode follows Table 3's weights, and every other part is uniform."""
    spin = uniform(random) * (INPUT_WEIGHT + REGISTER_WEIGHT + CONSTANT_WEIGHT)
    mode = int(spin >= INPUT_WEIGHT) + int(spin >= INPUT_WEIGHT + REGISTER_WEIGHT)
    middle = below(random, 1 << INPUT_SHIFT) & ~MODE_MASK
    return below(random, inputs) << INPUT_SHIFT | middle | mode


@helper
def is_legal(word: int, inputs: int) -> bool:
    return word & MODE_MASK <= CONSTANT_MODE and word >> INPUT_SHIFT < inputs


@kernel
def translate(words: Words, code: Code) -> None:
    """Write the words as instructions of the register machine, whose `low` must be 0 already."""
    for position in range(len(words)):
        word, instruction = words[position], code[position]
        mode = word & MODE_MASK
        constant, reads_input = mode == CONSTANT_MODE, mode == INPUT_MODE
        arithmetic = Op.ADD.value + (word >> OPCODE_SHIFT & 3)
        register = 0 if constant else word >> REGISTER_SHIFT & 7
        other_source = Source.ONE.value if constant else Source.REGISTER.value
        instruction["op"] = Op.SET.value if constant else arithmetic
        instruction["target"] = word >> TARGET_SHIFT & 7
        instruction["source"] = Source.NUMBER.value if reads_input else other_source
        instruction["index"] = word >> INPUT_SHIFT if reads_input else register
        instruction["scale"] = word >> CONSTANT_SHIFT & 255 if constant else 1
