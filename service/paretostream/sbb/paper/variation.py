"""GenTeams: new hosts by crossover, by deleting and adding members, and by mutating clones."""

from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.programs.lanes import LANES, load, pack
from paretostream.programs.random import Generator, below, chance, coin_flips
from paretostream.sbb.paper.programs import draw_program, mutate_program
from paretostream.sbb.paper.state import (
    HOSTS,
    KEPT_HOSTS,
    MAX_LENGTH,
    MAX_MEMBERS,
    PaperState,
    Symbionts,
)
from paretostream.sbb.paper.symbionts import (
    bids_like_another,
    compile_genome,
    create,
    update_bids,
)
from paretostream.sbb.parts import gen_hosts, implements

MIN_MEMBERS = 2
RELINK_CHANCE = 0.5
"""A child changes its links or one of its programs. Doing both, a gain in one rarely survives."""
DELETE_DECAY = ADD_DECAY = 0.7
RELABEL_CHANCE = 0.1
MAX_RETRIES = 3


@implements(gen_hosts, PaperState)
def _gen_hosts(state: PaperState) -> None:
    hosts, symbionts, rng = state.hosts, state.symbionts, state.stream.rng
    if state.stream.clock[0]["generation"] == 0:
        for host in hosts[:KEPT_HOSTS]:
            _found_host(state, host)
    elders = symbionts.tally[0]["symbionts"]
    for child in hosts[KEPT_HOSTS:HOSTS]:
        cross(hosts[below(rng, KEPT_HOSTS)], hosts[below(rng, KEPT_HOSTS)], child, rng)
        if chance(rng, RELINK_CHANCE):
            delete_members(child, rng)
            add_members(child, symbionts, elders, rng)
        else:
            place = below(rng, child["size"])
            child["members"][place] = mutant(state, child["members"][place])
        _enlist(symbionts, child)


@helper
def _found_host(state: PaperState, host: Record) -> None:
    """Two random programs with different labels."""
    symbionts, rng, classes = state.symbionts, state.stream.rng, len(state.stream.classes)
    label = below(rng, classes)
    host["size"] = 0
    for _ in range(MIN_MEMBERS):
        slot = create(symbionts)
        symbionts.info[slot]["label"] = label
        symbionts.info[slot]["length"] = draw_program(
            symbionts.genomes[slot], len(symbionts.origins), rng
        )
        compile_genome(symbionts, slot, state.scratch.genes)
        update_bids(symbionts, slot, state.points.cells, 0, state.stream.scratch.registers)
        _append(host, slot)
        label = (label + 1 + below(rng, classes - 1)) % classes
    _enlist(symbionts, host)


@helper
def _enlist(symbionts: Symbionts, host: Record) -> None:
    for slot in host["members"][: host["size"]]:
        symbionts.info[slot]["hosts"] += 1


@inlined
def _places(host: Record, slot: int) -> int:
    """A bit for the place where the host holds this symbiont, or 0."""
    found = 0
    for lane in range(0, MAX_MEMBERS, LANES):
        found |= pack(load(host["members"], lane) == slot) << lane
    return found & ((1 << as_int(host["size"])) - 1)


@inlined
def _append(host: Record, slot: int) -> None:
    if host["size"] < MAX_MEMBERS:
        host["members"][host["size"]] = slot
        host["size"] += 1


@helper
def cross(mother: Record, father: Record, child: Record, rng: Generator) -> None:
    """Keep the members that both parents have, and each of the others with even odds."""
    size, shared, coins = 0, 0, coin_flips(rng)
    for place in range(mother["size"]):
        child["members"][size] = mother["members"][place]
        twin = _places(father, mother["members"][place])
        shared |= twin
        size += ((coins >> place) & 1) | (twin != 0)
    coins = coin_flips(rng) & ~shared
    for place in range(father["size"]):
        child["members"][size] = father["members"][place]
        size = min(MAX_MEMBERS, size + ((coins >> place) & 1))
    child["size"] = size
    while child["size"] < MIN_MEMBERS:
        slot = mother["members"][below(rng, mother["size"])]
        if not _places(child, slot):
            _append(child, slot)


@helper
def delete_members(host: Record, rng: Generator) -> None:
    odds = 1.0
    while host["size"] > MIN_MEMBERS and chance(rng, odds):
        place = below(rng, host["size"])
        host["size"] -= 1
        host["members"][place] = host["members"][host["size"]]
        odds *= DELETE_DECAY


@helper
def add_members(host: Record, symbionts: Symbionts, elders: int, rng: Generator) -> None:
    """Link to some of the first `elders` symbionts, which survived the last generation."""
    odds = 1.0
    while chance(rng, odds):
        slot = symbionts.order[below(rng, elders)]
        if not _places(host, slot):
            _append(host, slot)
        odds *= ADD_DECAY


@inlined
def mutant(state: PaperState, parent: int) -> int:
    """A mutated clone, mutated again while it bids like a living program."""
    symbionts, rng = state.symbionts, state.stream.rng
    slot = create(symbionts)
    info, genome = symbionts.info[slot], symbionts.genomes[slot]
    info["label"] = symbionts.info[parent]["label"]
    info["length"] = symbionts.info[parent]["length"]
    original = symbionts.genomes[parent]
    for position in range(MAX_LENGTH):
        genome[position] = original[position]
    if chance(rng, RELABEL_CHANCE):
        info["label"] = below(rng, len(state.stream.classes))
    for retries_left in range(MAX_RETRIES, -1, -1):
        info["length"] = mutate_program(genome, info["length"], len(symbionts.origins), rng)
        compile_genome(symbionts, slot, state.scratch.genes)
        # A mutation that touched only introns need not be run to know that it bids alike.
        if retries_left and info["fingerprint"] == symbionts.info[parent]["fingerprint"]:
            continue
        update_bids(symbionts, slot, state.points.cells, 0, state.stream.scratch.registers)
        if not bids_like_another(symbionts, slot):
            break
    return slot
