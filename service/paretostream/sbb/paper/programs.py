"""Random genomes and their four mutations."""

from paretostream.programs.instructions import REGISTERS, Op, Source
from paretostream.programs.jit import Record, helper, inlined
from paretostream.programs.random import Generator, below, chance
from paretostream.sbb.paper.state import Genome

FIRST_OP, OPS = int(Op.ADD), Op.FLIP - Op.ADD + 1
DELETE_CHANCE = INSERT_CHANCE = 0.5


@inlined
def _draw_source(gene: Record, is_field: bool, fields: int, rng: Generator) -> None:
    gene["source"] = Source.NUMBER.value if is_field else Source.REGISTER.value
    gene["index"] = below(rng, fields if is_field else REGISTERS)


@inlined
def _draw_gene(gene: Record, fields: int, rng: Generator) -> None:
    gene["op"] = FIRST_OP + below(rng, OPS)
    gene["target"] = below(rng, REGISTERS)
    _draw_source(gene, chance(rng, 0.5), fields, rng)


@helper
def draw_program(genome: Genome, fields: int, rng: Generator) -> int:
    """Fill the start of `genome`, and return how many instructions that took."""
    length = 1 + below(rng, len(genome))
    for position in range(length):
        _draw_gene(genome[position], fields, rng)
    return length


@inlined
def delete_one(genome: Genome, length: int, rng: Generator) -> int:
    if length == 1:
        return length
    tail = genome[below(rng, length) : length]
    for position in range(len(tail) - 1):
        tail[position] = tail[position + 1]
    return length - 1


@inlined
def insert_one(genome: Genome, length: int, fields: int, rng: Generator) -> int:
    if length == len(genome):
        return length
    tail = genome[below(rng, length + 1) : length + 1]
    for position in range(len(tail) - 1, 0, -1):
        tail[position] = tail[position - 1]
    _draw_gene(tail[0], fields, rng)
    return length + 1


@inlined
def change_one(genome: Genome, length: int, fields: int, rng: Generator) -> None:
    """Redraw one instruction's operation, target or source, or switch its kind of source."""
    gene, part = genome[below(rng, length)], below(rng, 4)
    if part == 0:
        gene["op"] = FIRST_OP + below(rng, OPS)
    elif part == 1:
        gene["target"] = below(rng, REGISTERS)
    else:
        _draw_source(gene, (gene["source"] == Source.NUMBER) == (part == 2), fields, rng)


@inlined
def swap_two(genome: Genome, length: int, rng: Generator) -> None:
    if length > 1:
        first, second = below(rng, length), below(rng, length - 1)
        one, other = genome[first], genome[second + (second >= first)]
        one["op"], other["op"] = other["op"], one["op"]
        one["target"], other["target"] = other["target"], one["target"]
        one["source"], other["source"] = other["source"], one["source"]
        one["index"], other["index"] = other["index"], one["index"]


@helper
def mutate_program(genome: Genome, length: int, fields: int, rng: Generator) -> int:
    """Returns the new length."""
    if chance(rng, DELETE_CHANCE):
        length = delete_one(genome, length, rng)
    if chance(rng, INSERT_CHANCE):
        length = insert_one(genome, length, fields, rng)
    change_one(genome, length, fields, rng)
    swap_two(genome, length, rng)
    return length
