"""The default profile, from the Python side: its sizes, its reviews and its champion."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from paretostream.model.model import Calibration, Symbiont
from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.records.cells import Cells
from paretostream.sbb.default import fitness, intake, points, variation
from paretostream.sbb.default.review import review
from paretostream.sbb.default.state import DISTRUSTED, HOSTS, DefaultState, new_state
from paretostream.sbb.default.tracker import TEMPERATURES
from paretostream.sbb.profile import Champion, Profile, Shape, Tally
from paretostream.sbb.stream import carry_stream, new_stream
from paretostream.sbb.window import EMPTY, capacity_for, carry_window, new_window, occupied

PARTS = fitness, intake, points, variation
"""Importing these registers them with the engine."""

CLASS_ROWS = 32768
MAX_POINTS = 32768
WINDOW_SHARE, POINTS_SHARE = 0.6, 0.4
"""How the memory budget is spent."""
MIN_ROWS_A_CLASS = 8


class DefaultProfile(Profile):
    state: DefaultState

    def blank(self, shape: Shape) -> DefaultState:
        fields, classes, capacity = shape
        window, warmup, increment = self.settings.schedule()
        budget, least = self.settings.memory_mb * 2**20, MIN_ROWS_A_CLASS * classes
        per_class = 2**31 if window == "all" else max(window or CLASS_ROWS, 2)
        rows = int(budget * WINDOW_SHARE) // (8 * fields + 4 * classes + 24)
        points = int(budget * POINTS_SHARE) // (8 * fields + 4 * HOSTS * (classes + 1) + 24)
        state = new_state(
            new_stream(self.settings.seed, fields, classes),
            new_window(capacity, fields, classes, per_class),
            min(capacity, MAX_POINTS, max(points, least)),
        )
        state.plan["row_limit"] = max(1, min(max(rows, least), per_class * classes))
        state.plan["warmup"], state.plan["increment"] = warmup or 0, increment or 0
        state.plan["pareto"], state.plan["alarm"] = self.settings.pareto, EMPTY
        state.classes["priority"] = 1
        return state

    def reshape(self, fields: int, classes: int, kept: NDArray[np.intp]) -> None:
        slots = occupied(self.state.window)
        slots = slots[np.isin(self.state.window.slots["label"][slots], kept)]
        self._rebuild(fields, classes, kept, slots)

    def _rebuild(
        self, fields: int, classes: int, kept: NDArray[np.intp], slots: NDArray[np.intp]
    ) -> None:
        """Move these rows and all that was learned into a new state, whose points start empty."""
        old, count = self.state, len(kept)
        limit = int(self.blank(Shape(fields, classes, 1)).plan["row_limit"][0])
        slots = _thinned(slots, old.window.slots["label"][slots], limit)
        new = self.blank(Shape(fields, classes, capacity_for(len(slots), limit)))
        carry_stream(old.stream, new.stream, kept)
        carry_window(old.window, new.window, slots, kept)
        new.plan[:], new.plan["row_limit"] = old.plan, limit
        new.plan["credit"] = (
            max(1, old.plan["credit"][0]) if old.tally["points"] else old.plan["credit"]
        )
        new.spreads[: len(old.spreads)] = old.spreads
        new.classes[:count], new.classes["points"] = old.classes[kept], 0
        distrusted = np.flatnonzero(old.points.places[slots] == DISTRUSTED)
        new.points.places[distrusted] = DISTRUSTED
        new.classes["distrusted"] = np.bincount(
            new.window.slots["label"][distrusted], None, classes
        )
        new.population.symbionts[:count] = old.population.symbionts[kept]
        new.population.code[:count] = old.population.code[kept]
        new.population.members[:, :count] = old.population.members[:, kept]
        new.population.ranking[:] = old.population.ranking
        new.tracker.tracking[:], new.tracker.surprises[:] = (
            old.tracker.tracking,
            old.tracker.surprises,
        )
        new.tracker.offsets[:count] = old.tracker.offsets[kept]
        new.tracker.errors[:count] = old.tracker.errors[kept]
        new.tally["crowned"] = new.stream.clock["generation"]
        self.state = new

    def review(self) -> NDArray[np.intp]:
        fields, classes, capacity = self.shape
        verdict = review(self.state)
        size = len(verdict.slots)
        if verdict.changed or (size == capacity and capacity < self.state.plan["row_limit"][0]):
            self._rebuild(fields, classes, np.arange(classes), verdict.slots)
        return verdict.classes

    def finish(self) -> None:
        self.state.plan["warmup"] = 0

    def champion_stamp(self) -> Hashable:
        state = self.state
        return state.stream.clock["generation"].item(), state.stream.offsets.tobytes(), self.shape

    def champion(self) -> Champion | None:
        state, population = self.state, self.state.population
        active = np.flatnonzero(state.classes["active"])
        if len(active) < 2:
            return None
        symbionts = []
        for place, label in enumerate(active):
            slot = population.members[population.ranking[0], label]
            code = population.code[label, slot, : population.symbionts["length"][label, slot]]
            symbionts.append(Symbiont(place, _shifted(code, state.stream.offsets[label])))
        classes = state.classes[active]
        odds = classes["frequency"] / classes["priority"]
        intercepts = np.log(odds / odds.sum()).round(3)
        slope = round(float(TEMPERATURES[state.tracker.surprises.argmin()]), 2)
        return Champion(tuple(symbionts), Calibration(slope, (tuple(intercepts.tolist()),)), active)

    def tally(self) -> Tally:
        state = self.state
        return Tally(int(state.points.archived.sum()), HOSTS, int(state.plan["drifts"][0]))

    def rows_within(self, generations: int) -> int:
        return generations

    def held_cells(self) -> list[Cells]:
        window = self.state.window
        return [window.rows, self.state.population.code["low"].copy()]


def _thinned(slots: NDArray[np.intp], labels: NDArray[np.int32], limit: int) -> NDArray[np.intp]:
    """At most `limit` of the slots, with the largest classes thinned evenly over time."""
    if len(slots) <= limit:
        return slots
    order = np.empty(len(slots), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        # Ranks in a scrambled order, so that any first few of them are spread over the class.
        order[members] = np.argsort(np.argsort(np.arange(len(members)) * 0x9E3779B1 % 2**32))
    return slots[np.sort(np.argsort(order, kind="stable")[:limit])]


def _shifted(code: Code, offset: float) -> Code:
    """A copy of the program that bids this much more."""
    if not offset:
        return code.copy()
    if len(code) and code["source"][0] == Source.ONE:
        offset, code = round(offset + float(code["scale"][0]), 2), code[1:]
    return np.concatenate([np.array([(Op.ADD, 0, Source.ONE, 0, offset, 0, 0)], INSTRUCTION), code])
