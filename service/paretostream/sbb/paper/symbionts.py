"""The symbiont population. It floats in size: a program lives while some host uses it."""

import numpy as np

from paretostream.programs.interpreter import Floats, run
from paretostream.programs.jit import as_int, helper
from paretostream.records.cells import Cells
from paretostream.sbb.paper.state import Genome, Symbionts
from paretostream.sbb.paper.translation import translate
from paretostream.sbb.pareto import WIDTH

HASH_FACTORS = (np.arange(WIDTH, dtype=np.uint32) * 2 + 1) * np.uint32(0x9E3779B1)


@helper
def create(symbionts: Symbionts) -> int:
    """A slot for a symbiont that the caller fills in and adds to one host."""
    tally = symbionts.tally[0]
    slot: int = symbionts.order[tally["symbionts"]]
    symbionts.info[slot]["position"], symbionts.info[slot]["hosts"] = tally["symbionts"], 0
    tally["symbionts"] += 1
    return slot


@helper
def release(symbionts: Symbionts, slot: int) -> None:
    info, tally = symbionts.info[slot], symbionts.tally[0]
    info["hosts"] -= 1
    if info["hosts"] == 0:
        tally["symbionts"] -= 1
        moved = symbionts.order[tally["symbionts"]]
        symbionts.order[info["position"]], symbionts.order[tally["symbionts"]] = moved, slot
        symbionts.info[moved]["position"] = info["position"]


@helper
def compile_genome(symbionts: Symbionts, slot: int, spare: Genome) -> None:
    info, code = symbionts.info[slot], symbionts.code[slot]
    genome = symbionts.genomes[slot][: info["length"]]
    info["size"], info["fingerprint"] = translate(genome, symbionts.origins, spare, code)


@helper
def update_bids(
    symbionts: Symbionts, slot: int, cells: Cells, start: int, registers: Floats
) -> None:
    """Run a symbiont on the points from `start` on."""
    code, bids = symbionts.code[slot][: symbionts.info[slot]["size"]], symbionts.bids[slot]
    run(code, cells, as_int(start), as_int(WIDTH), registers, bids)
    signature = np.uint32(0)
    for point in range(WIDTH):
        word = np.float32(bids[point]).view(np.uint32)
        mixed = np.uint32(word ^ (word >> np.uint32(15)))
        signature = np.uint32(signature + np.uint32(mixed * HASH_FACTORS[point]))
    symbionts.signatures[symbionts.info[slot]["position"]] = np.int32(signature)


@helper
def bids_like_another(symbionts: Symbionts, slot: int) -> bool:
    """Whether the newest symbiont bids on every point as an older one does."""
    position = symbionts.info[slot]["position"]
    matches = 0
    for other in range(position):
        matches += symbionts.signatures[other] == symbionts.signatures[position]
    return matches > 0
