"""Evaluate and SelTeams: a smooth, class-balanced loss with a charge for size."""

import numpy as np

from paretostream.programs.blocks import clear_bids, place_bid
from paretostream.programs.functions import exp, log_abs
from paretostream.programs.instructions import Source
from paretostream.programs.interpreter import run
from paretostream.programs.jit import as_int, helper, inlined
from paretostream.programs.lanes import LANES, Vector, absolute, load, pack, repeat, store, where
from paretostream.sbb.default.fit import dot
from paretostream.sbb.default.prices import UNUSABLE, WIDTH, price, weight_charge
from paretostream.sbb.default.state import HOSTS, DefaultState, Population
from paretostream.sbb.default.terms import read_terms
from paretostream.sbb.parts import champion_bids, evaluate, implements, select_hosts
from paretostream.sbb.stream import Records

TOLERANCE = 0.005
"""The loss is −log(p + TOLERANCE), so that no row can cost without limit."""
MIN_CURVATURE = 0.25
REFUND = 0.5
WORTHWHILE = 1e-3
MAX_BID = 30.0
UNUSABLE_SIZE = 1e6


@helper
def update_odds(state: DefaultState, label: int, slot: int, start: int, stop: int) -> None:
    population = state.population
    code = population.code[label][slot][: population.symbionts[label, slot]["length"]]
    odds = population.odds[slot][label]
    run(code, state.points.cells, start, stop, state.stream.scratch.registers, odds)
    for lane in range(start, stop, LANES):
        bid = load(odds, lane)
        bid = where(bid < MAX_BID, bid, MAX_BID)
        store(odds, lane, exp(where(bid > -MAX_BID, bid, -MAX_BID)))


@helper
def measure_symbiont(state: DefaultState, label: int, slot: int) -> None:
    symbiont = state.population.symbionts[label, slot]
    code = state.population.code[label][slot][: symbiont["length"]]
    terms = state.scratch.lesson.terms
    symbiont["size"] = symbiont["weight"] = 0
    for term in range(1, read_terms(code, state.spreads, terms)):
        size, stiffness = price(terms.factors[term][: terms.sizes[term]], state.spreads)
        symbiont["size"] += size
        symbiont["weight"] += weight_charge(stiffness, terms.weights[term], state.spreads)
    for instruction in code:
        if (
            instruction["source"] > Source.ONE.value
            and state.spreads[instruction["index"], WIDTH] == UNUSABLE
        ):
            symbiont["size"] += UNUSABLE_SIZE


@inlined
def _auction(
    population: Population, classes: Records, host: int, labels: Vector, lane: int
) -> tuple[Vector, Vector, Vector]:
    """On sixteen points: the sum of the host's odds, those of the true class, and the highest."""
    mass, own, top = repeat(np.float32(1e-30)), repeat(np.float32(0)), repeat(np.float32(0))
    for label in range(len(classes)):
        if classes[label]["active"]:
            row = population.members[host, label] * len(classes) + label
            odds = load(population.odds, row * population.odds.shape[2] + lane)
            mass = mass + odds
            own = where(labels == label, odds, own)
            top = where(odds > top, odds, top)
    return mass, own, top


@helper
def update_losses(state: DefaultState, host: int, start: int, stop: int) -> None:
    population = state.population
    for lane in range(start, stop, LANES):
        labels = load(state.points.labels, lane)
        mass, own, top = _auction(population, state.classes, host, labels, lane)
        store(population.losses[host], lane, 0.0 - log_abs(own / mass + TOLERANCE))
        population.hits[host, lane // LANES] = pack(own >= top)


@helper
def differentiate(state: DefaultState, host: int, label: int) -> None:
    """The loss's slope and curvature in one symbiont's bids, into the lesson."""
    population, lesson = state.population, state.scratch.lesson
    odds = population.odds[population.members[host, label]][label]
    for lane in range(0, state.tally[0]["points"], LANES):
        labels = load(state.points.labels, lane)
        mass, own, _ = _auction(population, state.classes, host, labels, lane)
        share, right = load(odds, lane) / mass, own / mass + TOLERANCE / 10
        weight = load(state.scratch.weights, lane) * right / (right + TOLERANCE)
        error = where(labels == label, 1.0, 0.0) - share
        error = where(absolute(error) > 1e-6, error, 0.0)
        # The floor keeps a Newton step short where the host is sure and wrong.
        curvature, floor = share * (1.0 - share), absolute(error) * MIN_CURVATURE
        store(lesson.gradient, lane, weight * error)
        store(lesson.curvature, lane, weight * where(curvature > floor, curvature, floor))


@implements(evaluate, DefaultState)
def _evaluate(state: DefaultState) -> None:
    population, points = state.population, state.tally[0]["points"]
    update_losses(state, as_int(population.ranking[HOSTS - 1]), as_int(0), points)
    for host in range(HOSTS):
        fitness = dot(population.losses[host], state.scratch.weights, points)
        for label, standing in enumerate(state.classes):
            symbiont = population.symbionts[label, population.members[host, label]]
            fitness += standing["penalty"] * symbiont["size"]
            fitness += standing["ridge"] * symbiont["weight"]
        population.fitness[host] = fitness


@implements(select_hosts, DefaultState)
def _select_hosts(state: DefaultState) -> None:
    """Rank by fitness, the older host first in a tie. A lesson that paid well earns more."""
    ranking, fitness, tally = state.population.ranking, state.population.fitness, state.tally[0]
    champion, child, rival = ranking[0], ranking[HOSTS - 1], np.inf
    for place in range(1, HOSTS):
        rival = min(rival, fitness[ranking[place - 1]])
        while place and fitness[ranking[place]] < fitness[ranking[place - 1]]:
            ranking[place], ranking[place - 1] = ranking[place - 1], ranking[place]
            place -= 1
    if ranking[0] != champion:
        tally["crowned"] = state.stream.clock[0]["generation"]
    taught = state.classes[tally["taught"]]
    if rival - fitness[child] > max(WORTHWHILE, 2 * taught["penalty"]):
        state.plan[0]["credit"] += REFUND * (state.plan[0]["increment"] == 0)
        taught["promise"] += 0.5
    taught["promise"] /= 2
    plan = state.plan[0]
    plan["bursting"] = plan["credit"] >= 1
    # The champion that a burst ends with needs a threshold of its own.
    state.stream.clock[0]["review"] |= plan["held_out"] > 0 and not plan["bursting"]


@implements(champion_bids, DefaultState)
def _champion_bids(state: DefaultState, rows: int) -> bool:
    population, scratch = state.population, state.stream.scratch
    clear_bids(scratch.bids, len(state.classes), rows)
    for label, standing in enumerate(state.classes):
        if standing["active"]:
            slot = population.members[population.ranking[0], label]
            code = population.code[label][slot][: population.symbionts[label, slot]["length"]]
            place_bid(code, label, scratch.block, rows, scratch.registers, scratch.bids)
    return bool(state.stream.clock[0]["generation"] > 0)
