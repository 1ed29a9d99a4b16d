"""GenTeams: a child of the fittest hosts, one of whose symbionts is then taught a lesson."""

from paretostream.programs.jit import as_int, helper, inlined
from paretostream.programs.random import Generator, below, chance, uniform
from paretostream.sbb.default.fit import enter_term, measure_slopes, prune, take_step
from paretostream.sbb.default.fitness import (
    differentiate,
    measure_symbiont,
    update_odds,
)
from paretostream.sbb.default.focus import choose_focus
from paretostream.sbb.default.search import add_shortened_term, add_term
from paretostream.sbb.default.state import HOSTS, DefaultState, Population
from paretostream.sbb.default.terms import MAX_TERMS, read_terms, write_terms
from paretostream.sbb.parts import gen_hosts, implements

CROSSOVER_CHANCE = 0.05
NEW_TERMS = 4
NEGLIGIBLE = 0.05
MAX_HOST_LENGTH = 1900
"""Instructions in a host, which keeps a model file under 50 kB."""
MAX_SYMBIONT_LENGTH = 240
MIN_SYMBIONT_LENGTH = 8
IDLE_PROMISE = 0.05


@implements(gen_hosts, DefaultState)
def _gen_hosts(state: DefaultState) -> None:
    population, rng = state.population, state.stream.rng
    child = as_int(population.ranking[HOSTS - 1])
    cross(population, child, rng)
    label, classes = _choose_class(state)
    state.tally[0]["taught"] = label
    length = max(MIN_SYMBIONT_LENGTH, MAX_HOST_LENGTH // classes)
    teach(state, child, label, min(length, MAX_SYMBIONT_LENGTH))


@helper
def cross(population: Population, child: int, rng: Generator) -> None:
    """The champion's members, now and then mixed with those of another host."""
    mother = father = population.ranking[0]
    if chance(rng, CROSSOVER_CHANCE):
        father = population.ranking[1 + below(rng, HOSTS - 2)]
    for label in range(population.members.shape[1]):
        parent = mother if chance(rng, 0.5) else father
        population.members[child, label] = population.members[parent, label]


@inlined
def _choose_class(state: DefaultState) -> tuple[int, int]:
    """A class, drawn by its promise, and how many are active."""
    population, rng = state.population, state.stream.rng
    chosen, classes, promise = 0, 0, 0.0
    leader, lead = 0, -1.0
    for label, standing in enumerate(state.classes):
        if standing["active"]:
            classes += 1
            promise += standing["promise"] + IDLE_PROMISE
            if uniform(rng) * promise < standing["promise"] + IDLE_PROMISE:
                chosen = label
            member = population.members[population.ranking[0], label]
            claim = population.symbionts[label, member]["size"] + 1 / (2 + standing["points"])
            if claim > lead:
                leader, lead = label, claim
    # Between two classes only the difference counts, so one program can say it all.
    return (leader if classes == 2 else chosen), classes


@inlined
def teach(state: DefaultState, host: int, label: int, max_length: int) -> None:
    """Replace a member by a clone with some terms added, all weights refitted, the weak dropped."""
    population, lesson, rng = state.population, state.scratch.lesson, state.stream.rng
    header, points, standing = lesson.header[0], state.tally[0]["points"], state.classes[label]
    parent = population.members[host, label]
    header["ridge"], header["penalty"] = standing["ridge"], standing["penalty"]
    differentiate(state, host, label)
    negligible = NEGLIGIBLE * state.scratch.class_weights[-1]
    choose_focus(lesson, state.window.rows, state.points.slots[:points], negligible, rng)
    code = population.code[label][parent][: population.symbionts[label, parent]["length"]]
    header["terms"] = 0
    for _ in range(read_terms(code, state.spreads, lesson.terms)):
        enter_term(lesson)
    for _ in range(1 + below(rng, NEW_TERMS)):
        if header["terms"] < MAX_TERMS:
            add_term(lesson, rng)
    if header["terms"] < MAX_TERMS:
        add_shortened_term(lesson, rng)
    measure_slopes(lesson, state.points.cells, points)
    # The quadratic model can be wrong in the same way every time, so its advice is varied.
    take_step(lesson, 1.0 if chance(rng, 0.8) else 0.5)
    prune(lesson, header["penalty"] * (1.0 if chance(rng, 0.7) else uniform(rng)), max_length)
    slot = _free_slot(population, host, label)
    length = write_terms(lesson.terms, header["terms"], population.code[label][slot])
    population.symbionts[label, slot]["length"], population.members[host, label] = length, slot
    measure_symbiont(state, label, slot)
    update_odds(state, label, slot, as_int(0), points)


@helper
def _free_slot(population: Population, host: int, label: int) -> int:
    """A slot of this class that no other host uses."""
    used = 0
    for other in range(HOSTS):
        used |= (other != host) << population.members[other, label]
    slot = 0
    while used >> slot & 1:
        slot += 1
    return slot
