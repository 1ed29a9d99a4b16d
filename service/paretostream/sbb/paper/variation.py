"""GenTeams: new hosts by crossover, by deleting and adding members, and by mutating clones."""

import numpy as np

from paretostream.programs.jit import helper, inlined
from paretostream.programs.random import Generator, below, chance
from paretostream.sbb.paper.programs import draw_program, mutate_program
from paretostream.sbb.paper.state import HOSTS, KEPT_HOSTS, MAX_MEMBERS, PaperState, Symbionts
from paretostream.sbb.paper.symbionts import (
    bids_like_another,
    compile_genome,
    create,
    update_bids,
)
from paretostream.sbb.parts import gen_hosts, implements

MIN_MEMBERS = 2
DELETE_DECAY = ADD_DECAY = 0.7
RELABEL_CHANCE = 0.1
MAX_RETRIES = 4


@implements(gen_hosts, PaperState)
def _gen_hosts(state: PaperState) -> None:
    hosts, symbionts, rng = state.hosts, state.symbionts, state.stream.rng
    if state.stream.clock[0]["generation"] == 0:
        for host in hosts[:KEPT_HOSTS]:
            _found_host(state, host)
    elders = symbionts.tally[0]["symbionts"]
    for child in hosts[KEPT_HOSTS:HOSTS]:
        cross(hosts[below(rng, KEPT_HOSTS)], hosts[below(rng, KEPT_HOSTS)], child, rng)
        delete_members(child, rng)
        add_members(child, symbionts, elders, rng)
        place = below(rng, child["size"])
        child["members"][place] = mutant(state, child["members"][place])
        _enlist(symbionts, child)


@helper
def _found_host(state: PaperState, host: np.void) -> None:
    """Two random programs with different labels."""
    symbionts, rng, classes = state.symbionts, state.stream.rng, len(state.stream.classes)
    label = below(rng, classes)
    host["size"] = 0
    for _ in range(MIN_MEMBERS):
        slot = create(symbionts)
        symbionts.info[slot]["label"] = label
        symbionts.info[slot]["length"] = draw_program(
            symbionts.genomes[slot], symbionts.origins, rng
        )
        compile_genome(symbionts, slot)
        update_bids(symbionts, slot, state.points.cells, 0, state.stream.scratch.registers)
        _append(host, slot)
        label = (label + 1 + below(rng, classes - 1)) % classes
    _enlist(symbionts, host)


@helper
def _enlist(symbionts: Symbionts, host: np.void) -> None:
    for slot in host["members"][: host["size"]]:
        symbionts.info[slot]["hosts"] += 1


@helper
def _holds(host: np.void, slot: int) -> bool:
    found = False
    for place in range(MAX_MEMBERS):
        found |= (host["members"][place] == slot) & (place < host["size"])
    return found


@inlined
def _append(host: np.void, slot: int) -> None:
    if host["size"] < MAX_MEMBERS:
        host["members"][host["size"]] = slot
        host["size"] += 1


@helper
def cross(mother: np.void, father: np.void, child: np.void, rng: Generator) -> None:
    """Keep the members that both parents have, and each of the others with even odds."""
    child["size"] = 0
    for slot in mother["members"][: mother["size"]]:
        if _holds(father, slot) or chance(rng, 0.5):
            _append(child, slot)
    for slot in father["members"][: father["size"]]:
        if chance(rng, 0.5) and not _holds(mother, slot):
            _append(child, slot)
    while child["size"] < MIN_MEMBERS:
        slot = mother["members"][below(rng, mother["size"])]
        if not _holds(child, slot):
            _append(child, slot)


@helper
def delete_members(host: np.void, rng: Generator) -> None:
    odds = 1.0
    while host["size"] > MIN_MEMBERS and chance(rng, odds):
        place = below(rng, host["size"])
        host["size"] -= 1
        host["members"][place] = host["members"][host["size"]]
        odds *= DELETE_DECAY


@helper
def add_members(host: np.void, symbionts: Symbionts, elders: int, rng: Generator) -> None:
    """Link to some of the first `elders` symbionts, which survived the last generation."""
    odds = 1.0
    while chance(rng, odds):
        slot = symbionts.order[below(rng, elders)]
        if not _holds(host, slot):
            _append(host, slot)
        odds *= ADD_DECAY


@inlined
def mutant(state: PaperState, parent: int) -> int:
    """A mutated clone, mutated again while it bids like a living program."""
    symbionts, rng = state.symbionts, state.stream.rng
    slot = create(symbionts)
    info, genome = symbionts.info[slot], symbionts.genomes[slot]
    info["label"], info["length"] = (
        symbionts.info[parent]["label"],
        symbionts.info[parent]["length"],
    )
    for position in range(info["length"]):
        genome[position] = symbionts.genomes[parent, position]
    if chance(rng, RELABEL_CHANCE):
        info["label"] = below(rng, len(state.stream.classes))
    for retries_left in range(MAX_RETRIES, -1, -1):
        info["length"] = mutate_program(genome, info["length"], symbionts.origins, rng)
        compile_genome(symbionts, slot)
        # A mutation that touched only introns need not be run to know that it bids alike.
        if retries_left and _same_code(symbionts, slot, parent):
            continue
        update_bids(symbionts, slot, state.points.cells, 0, state.stream.scratch.registers)
        if not bids_like_another(symbionts, slot):
            break
    return slot


@helper
def _same_code(symbionts: Symbionts, slot: int, other: int) -> bool:
    first = symbionts.info[slot]["first"]
    if first != symbionts.info[other]["first"]:
        return False
    same = True
    for position in range(first, symbionts.code.shape[1]):
        a, b = symbionts.code[slot, position], symbionts.code[other, position]
        same &= (a["op"] == b["op"]) & (a["target"] == b["target"])
        same &= (a["source"] == b["source"]) & (a["index"] == b["index"])
    return same
