"""Random programs and their four mutations."""

import numpy as np
from numpy.typing import NDArray

from paretostream.programs.instructions import REGISTERS, Code, Op, Source
from paretostream.programs.jit import helper
from paretostream.programs.random import Generator, below, chance

FIRST_OP, OPS = int(Op.ADD), Op.FLIP - Op.ADD + 1
DELETE_CHANCE = INSERT_CHANCE = 0.5

Origins = NDArray[np.float64]


@helper
def _draw_source(instruction: np.void, is_field: bool, origins: Origins, rng: Generator) -> None:
    index = below(rng, len(origins) if is_field else REGISTERS)
    instruction["source"] = Source.NUMBER.value if is_field else Source.REGISTER.value
    instruction["index"] = index
    instruction["low"] = origins[index] if is_field else 0.0


@helper
def draw_instruction(instruction: np.void, origins: Origins, rng: Generator) -> None:
    instruction["op"] = FIRST_OP + below(rng, OPS)
    instruction["target"] = below(rng, REGISTERS)
    instruction["scale"] = 1.0
    _draw_source(instruction, chance(rng, 0.5), origins, rng)


@helper
def draw_program(genome: Code, origins: Origins, rng: Generator) -> int:
    """Fill the start of `genome`, and return how many instructions that took."""
    length = 1 + below(rng, len(genome))
    for position in range(length):
        draw_instruction(genome[position], origins, rng)
    return length


@helper
def delete_one(genome: Code, length: int, rng: Generator) -> int:
    if length == 1:
        return length
    for position in range(below(rng, length), length - 1):
        genome[position] = genome[position + 1]
    return length - 1


@helper
def insert_one(genome: Code, length: int, origins: Origins, rng: Generator) -> int:
    if length == len(genome):
        return length
    place = below(rng, length + 1)
    for position in range(length, place, -1):
        genome[position] = genome[position - 1]
    draw_instruction(genome[place], origins, rng)
    return length + 1


@helper
def change_one(genome: Code, length: int, origins: Origins, rng: Generator) -> None:
    """Redraw one instruction's operation, target or source, or switch its kind of source."""
    instruction, part = genome[below(rng, length)], below(rng, 4)
    if part == 0:
        instruction["op"] = FIRST_OP + below(rng, OPS)
    elif part == 1:
        instruction["target"] = below(rng, REGISTERS)
    else:
        is_field = instruction["source"] == Source.NUMBER
        _draw_source(instruction, is_field == (part == 2), origins, rng)


@helper
def swap_two(genome: Code, length: int, rng: Generator) -> None:
    if length > 1:
        first = below(rng, length)
        one, other = genome[first], genome[(first + 1 + below(rng, length - 1)) % length]
        one["op"], other["op"] = other["op"], one["op"]
        one["target"], other["target"] = other["target"], one["target"]
        one["source"], other["source"] = other["source"], one["source"]
        one["index"], other["index"] = other["index"], one["index"]
        one["low"], other["low"] = other["low"], one["low"]


@helper
def mutate_program(genome: Code, length: int, origins: Origins, rng: Generator) -> int:
    """Returns the new length."""
    if chance(rng, DELETE_CHANCE):
        length = delete_one(genome, length, rng)
    if chance(rng, INSERT_CHANCE):
        length = insert_one(genome, length, origins, rng)
    change_one(genome, length, origins, rng)
    swap_two(genome, length, rng)
    return length
