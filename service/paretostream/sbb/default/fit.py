"""Newton steps on the terms' weights, with the inverse Hessian kept as terms come and go."""

import numpy as np

from paretostream.programs.interpreter import Floats
from paretostream.programs.jit import as_int, helper, inlined
from paretostream.programs.lanes import LANES, load, repeat, store, total
from paretostream.records.cells import Cells
from paretostream.sbb.default.prices import easing, price
from paretostream.sbb.default.terms import BIAS, Lesson, copy_term, multiply_out

DAMPING = 1e-4
"""Added to the Hessian's diagonal in proportion, since its entries are only float32 sums."""
STRETCH = 1024
"""Points at a time in a pass over all of them."""


@helper
def dot(left: Floats, right: Floats, rows: int) -> float:
    sums = repeat(np.float32(0))
    for lane in range(0, rows, LANES):
        sums = sums + load(left, lane) * load(right, lane)
    return np.float64(total(sums))


@helper
def enter_term(lesson: Lesson) -> None:
    """Bring the next term into the fit, by bordering the inverse."""
    header, terms, focus, fit = lesson.header[0], lesson.terms, lesson.focus, lesson.fit
    term, rows = header["terms"], header["rows"]
    factors, values = terms.factors[term][: terms.sizes[term]], focus.values[term]
    multiply_out(factors, focus.cells, as_int(0), rows, lesson.work[0], values)
    _measure_border(lesson, term)
    ridge = _ridge(lesson, term)
    pivot = fit.border[term] * (1 + DAMPING) + ridge
    solved = fit.inverse[term][:term]
    solved[:] = 0
    for other in range(term):
        row, entry = fit.inverse[other], fit.border[other]
        for column in range(term):
            solved[column] += row[column] * entry
    for other in range(term):
        pivot -= solved[other] * fit.border[other]
    pivot = max(pivot, ridge)
    for other in range(term):
        row, share = fit.inverse[other], solved[other] / pivot
        for column in range(term):
            row[column] += share * solved[column]
        row[term] = -share
    for other in range(term):
        solved[other] = fit.inverse[other, term]
    fit.inverse[term, term] = 1 / pivot
    fit.slopes[term] = dot(focus.gradient, values, rows) - _pull(lesson, term)
    header["terms"] += 1


@helper
def _ridge(lesson: Lesson, term: int) -> float:
    terms = lesson.terms
    _, stiffness = price(terms.factors[term][: terms.sizes[term]], lesson.spreads)
    return float(
        lesson.header[0]["ridge"]
        * stiffness
        / easing(stiffness, terms.weights[term], lesson.spreads)
    )


@inlined
def _pull(lesson: Lesson, term: int) -> float:
    return 0.0 if term == BIAS else _ridge(lesson, term) * lesson.terms.weights[term]


@helper
def _measure_border(lesson: Lesson, term: int) -> None:
    """The Hessian's entries between a term and all before it, four at a time to save loads."""
    values, weighted, border = lesson.focus.values, lesson.work[0], lesson.fit.border
    rows, width = lesson.header[0]["rows"], values.shape[1]
    for lane in range(0, rows, LANES):
        store(
            weighted, lane, load(values, term * width + lane) * load(lesson.focus.curvature, lane)
        )
    for other in range(0, term + 1, 4):
        a = b = c = d = repeat(np.float32(0))
        for lane in range(0, rows, LANES):
            weight, at = load(weighted, lane), other * width + lane
            a = a + weight * load(values, at)
            b = b + weight * load(values, at + width)
            c = c + weight * load(values, at + 2 * width)
            d = d + weight * load(values, at + 3 * width)
        border[other], border[other + 1] = total(a), total(b)
        border[other + 2], border[other + 3] = total(c), total(d)


@helper
def solve(lesson: Lesson) -> None:
    fit, count = lesson.fit, lesson.header[0]["terms"]
    fit.steps[:count] = 0
    for term in range(count):
        row, slope = fit.inverse[term], fit.slopes[term]
        for other in range(count):
            fit.steps[other] += row[other] * slope


@helper
def update_residual(lesson: Lesson) -> None:
    """What the gradient on the focus would be after the Newton step."""
    focus, header = lesson.focus, lesson.header[0]
    solve(lesson)
    change = lesson.work[0]
    change[: header["rows"] + LANES] = 0
    for term in range(header["terms"]):
        values, step = focus.values[term], np.float32(lesson.fit.steps[term])
        for lane in range(0, header["rows"], LANES):
            store(change, lane, load(change, lane) + load(values, lane) * step)
    for lane in range(0, header["rows"], LANES):
        expected = load(focus.curvature, lane) * load(change, lane)
        store(focus.residual, lane, load(focus.gradient, lane) - expected)


@helper
def measure_slopes(lesson: Lesson, cells: Cells, points: int) -> None:
    """Replace the focus's estimates by slopes over all points, which also tests the new terms."""
    terms, slopes, values = lesson.terms, lesson.fit.slopes, lesson.work[1]
    for term in range(lesson.header[0]["terms"]):
        slopes[term] = -_pull(lesson, term)
    for first in range(0, points, STRETCH):
        rows = min(STRETCH, points - first)
        for term in range(lesson.header[0]["terms"]):
            factors = terms.factors[term][: terms.sizes[term]]
            multiply_out(factors, cells, first, rows, lesson.work[0], values)
            slopes[term] += dot(lesson.gradient[first:], values, rows)


@helper
def take_step(lesson: Lesson, share: float) -> None:
    solve(lesson)
    for term in range(lesson.header[0]["terms"]):
        lesson.terms.weights[term] += share * lesson.fit.steps[term]


@helper
def prune(lesson: Lesson, penalty: float, max_length: int) -> None:
    """Drop terms that earn less than their size costs, and let the others make up for them."""
    header, terms, inverse = lesson.header[0], lesson.terms, lesson.fit.inverse
    while header["terms"] > 1:
        weakest, least, length = 0, np.inf, 1
        for term in range(1, header["terms"]):
            size = terms.sizes[term]
            cost, _ = price(terms.factors[term][:size], lesson.spreads)
            worth = terms.weights[term] ** 2 / (2 * inverse[term, term]) / cost
            length += size + (size > 1)
            if not worth >= least:
                weakest, least = term, worth
        if least > penalty and length <= max_length:
            return
        _drop_term(lesson, weakest)


@helper
def _drop_term(lesson: Lesson, dropped: int) -> None:
    header, weights, inverse = lesson.header[0], lesson.terms.weights, lesson.fit.inverse
    count, pivots = header["terms"], inverse[dropped]
    for term in range(count):
        if term != dropped:
            row, share = inverse[term], pivots[term] / pivots[dropped]
            weights[term] -= share * weights[dropped]
            for column in range(count):
                row[column] -= share * pivots[column]
    last = header["terms"] = count - 1
    copy_term(lesson.terms, last, dropped)
    for term in range(count):
        inverse[dropped, term] = inverse[last, term]
    for term in range(count):
        inverse[term, dropped] = inverse[term, last]
