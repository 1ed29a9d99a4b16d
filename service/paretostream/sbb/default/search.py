"""Guided mutation: try many candidate terms against the residual, and add the best."""

import numpy as np

from paretostream.programs.instructions import Code, Source
from paretostream.programs.jit import Record, as_int, helper, inlined
from paretostream.programs.lanes import LANES, absolute, load, repeat, store, total, where
from paretostream.programs.random import Generator, below, chance, uniform
from paretostream.sbb.default.fit import enter_term, update_residual
from paretostream.sbb.default.operands import draw_operand, nudge_operand, tidy_operand
from paretostream.sbb.default.prices import PRODUCT_RIDGE, TERM_SIZE, UNUSABLE, WIDTH, price
from paretostream.sbb.default.terms import (
    ANCHORS,
    BIAS,
    MAX_FACTORS,
    TRIAL,
    Lesson,
    copy_term,
    multiply_out,
    read_factor,
)

STEMS = 4
DRAWS = 32
NUDGES = 16
REVISE_CHANCE = 0.25

MIN_SUPPORT = 3
"""Rows that must share a category before a program names it. An id never has that many."""

OPERAND, STEM, RESIDUAL, CURVATURE, OVERLAP = range(5)
"""The rows of the lesson's work space."""


@helper
def add_term(lesson: Lesson, rng: Generator) -> bool:
    """Grow candidates from a few stems. False if none of them is worth its size."""
    header, terms = lesson.header[0], lesson.terms
    update_residual(lesson)
    best = 0.0
    for attempt in range(STEMS):
        parent = below(rng, header["terms"]) if attempt else BIAS
        revising = _choose_stem(lesson, parent, rng)
        gain = _grow(lesson, parent, revising, rng)
        if gain > best:
            best = gain
            copy_term(terms, TRIAL, header["terms"])
    if best > 0:
        terms.weights[header["terms"]] = 0
        enter_term(lesson)
    return best > 0


@helper
def add_shortened_term(lesson: Lesson, rng: Generator) -> None:
    """Offer a product again without one of its factors. Pruning then keeps the better."""
    terms, count = lesson.terms, lesson.header[0]["terms"]
    parent = below(rng, count)
    if terms.sizes[parent] > 1:
        copy_term(terms, parent, count)
        last = terms.sizes[count] = terms.sizes[parent] - 1
        terms.factors[count, below(rng, last + 1)] = terms.factors[parent, last]
        terms.weights[count] = 0
        enter_term(lesson)


@helper
def _choose_stem(lesson: Lesson, parent: int, rng: Generator) -> bool:
    """Copy a term to TRIAL with its last factor left open: a new one, or one to revise."""
    terms = lesson.terms
    copy_term(terms, parent, TRIAL)
    size = terms.sizes[parent]
    if size < MAX_FACTORS and (size == 0 or not chance(rng, REVISE_CHANCE)):
        terms.sizes[TRIAL] += 1
        return False
    place = below(rng, size)
    terms.factors[TRIAL, place] = terms.factors[parent, size - 1]
    terms.factors[TRIAL, size - 1] = terms.factors[parent, place]
    return True


@helper
def _grow(lesson: Lesson, parent: int, revising: bool, rng: Generator) -> float:
    """Fill TRIAL's open factor with the best operand found, and return the loss it would save."""
    terms, cells, anchors = lesson.terms, lesson.focus.cells, lesson.anchors
    reference = _prepare_stem(lesson, parent)
    if not _draw_anchors(lesson, rng):
        return 0.0
    chosen, trial = terms.factors[TRIAL][terms.sizes[TRIAL] - 1 :], terms.factors[BIAS]
    draws = 0 if revising and chance(rng, 0.6) else DRAWS
    stem_size, stem_stiffness = price(
        terms.factors[TRIAL][: terms.sizes[TRIAL] - 1], lesson.spreads
    )
    paid = price(terms.factors[parent][: terms.sizes[parent]], lesson.spreads)[0] * revising
    best, field = -np.inf, below(rng, len(cells))
    for attempt in range(draws + NUDGES):
        if attempt < draws:
            field = (field + 1) % len(cells)
            if lesson.spreads[field, WIDTH] == UNUSABLE:
                continue
            draw_operand(trial[0], field, cells, anchors, rng)
        elif best > -np.inf or revising:
            trial[0] = chosen[0]
            nudge_operand(trial[0], cells, anchors, rng)
        else:
            break
        if _repeats(trial[0], terms.factors[TRIAL][: terms.sizes[TRIAL] - 1]):
            continue
        size, stiffness = price(trial[:1], lesson.spreads)
        size += stem_size - TERM_SIZE - paid
        gain = _gain(lesson, trial[0], reference, stem_stiffness * stiffness * PRODUCT_RIDGE)
        gain -= lesson.header[0]["penalty"] * size
        if gain > best:
            best, chosen[0] = gain, trial[0]
    if best > 0:
        tidy_operand(chosen[0], cells, lesson.work[STEM][: lesson.header[0]["rows"]])
    return best


@helper
def _repeats(factor: Record, stem: Code) -> bool:
    """Whether the stem already bounds this field on the same side, which would read badly."""
    for other in stem:
        if other["index"] == factor["index"] and _side(other) * _side(factor) > 0:
            return True
    return False


@inlined
def _side(factor: Record) -> int:
    if factor["source"] == Source.RAMP:
        return 1 if factor["high"] > factor["low"] else -1
    return as_int(factor["source"] == Source.ABOVE) - as_int(factor["source"] == Source.BELOW)


@helper
def _prepare_stem(lesson: Lesson, parent: int) -> float:
    """Fold the stem into what each candidate is summed against. Returns the parent's curvature."""
    focus, work, rows = lesson.focus, lesson.work, lesson.header[0]["rows"]
    factors = lesson.terms.factors[TRIAL][: lesson.terms.sizes[TRIAL] - 1]
    multiply_out(factors, focus.cells, as_int(0), rows, work[OPERAND], work[STEM])
    width, reference = work.shape[1], repeat(np.float32(0))
    for lane in range(0, rows, LANES):
        stem, curvature = load(work, STEM * width + lane), load(focus.curvature, lane)
        value = load(focus.values, parent * focus.values.shape[1] + lane)
        store(work, RESIDUAL * width + lane, stem * load(focus.residual, lane))
        store(work, CURVATURE * width + lane, stem * stem * curvature)
        store(work, OVERLAP * width + lane, stem * value * curvature)
        reference = reference + value * value * curvature
    return float(total(reference) + lesson.header[0]["ridge"])


@helper
def _draw_anchors(lesson: Lesson, rng: Generator) -> bool:
    """Sample rows by the size of their residual under the stem. False if there is none."""
    residual, rows = lesson.work[RESIDUAL], lesson.header[0]["rows"]
    sums = repeat(np.float32(0))
    for lane in range(0, rows, LANES):
        sums = sums + absolute(load(residual, lane))
    stride = np.float64(total(sums)) / ANCHORS
    if not stride > 0:
        return False
    owed, count = uniform(rng) * stride, 0
    for row in range(rows):
        owed += abs(residual[row])
        while owed >= stride and count < ANCHORS:
            owed -= stride
            lesson.anchors[count] = row
            count += 1
    lesson.anchors[count:] = lesson.anchors[0]
    return True


@helper
def _gain(lesson: Lesson, factor: Record, reference: float, stiffness: float) -> float:
    """The loss that a Newton step on this term saves, beyond what its parent can."""
    work, rows = lesson.work, lesson.header[0]["rows"]
    read_factor(factor, lesson.focus.cells, as_int(0), rows, work[OPERAND])
    width = work.shape[1]
    slope = curvature = overlap = support = repeat(np.float32(0))
    for lane in range(0, rows, LANES):
        value = load(work, lane)
        slope = slope + value * load(work, RESIDUAL * width + lane)
        curvature = curvature + value * value * load(work, CURVATURE * width + lane)
        overlap = overlap + value * load(work, OVERLAP * width + lane)
        support = support + where(load(lesson.focus.curvature, lane) > 0.0, value, 0.0)
    if factor["source"] >= Source.IS.value:
        is_named = factor["source"] == Source.IS
        if (total(support) if is_named else rows - total(support)) < MIN_SUPPORT:
            return -np.inf
    own = max(total(curvature) - np.float64(total(overlap)) ** 2 / reference, 0.0)
    return float(
        np.float64(total(slope)) ** 2 / (2 * (own + lesson.header[0]["ridge"] * stiffness))
    )
