"""The default profile, from the Python side: its sizes, its reviews and its champion."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from paretostream.model.model import Calibration, Symbiont
from paretostream.programs.lanes import LANES
from paretostream.records.cells import Cells
from paretostream.sbb.default import archive, fitness, intake, points, variation
from paretostream.sbb.default.archive import carry_archive
from paretostream.sbb.default.champion import champion_code
from paretostream.sbb.default.decision import ALARMS, favour_negatives, settle
from paretostream.sbb.default.intake import SURPRISE_EFFORT, YOUTH
from paretostream.sbb.default.review import review
from paretostream.sbb.default.state import (
    DISTRUSTED,
    HELD_OUT,
    HOSTS,
    OUTSIDE,
    DefaultState,
    new_state,
)
from paretostream.sbb.profile import Champion, Profile, Shape, Tally
from paretostream.sbb.stream import carry_stream, new_stream
from paretostream.sbb.window import EMPTY, capacity_for, carry_window, new_window, occupied

PARTS = archive, fitness, intake, points, variation
"""Importing these registers them with the engine."""

CLASS_ROWS = 32768
BUDGET_FACTOR = 4
WINDOW_SHARE, POINTS_SHARE = 0.6, 0.4
"""How the memory budget is spent."""
MIN_ROWS_A_CLASS = 8


class DefaultProfile(Profile):
    state: DefaultState

    def blank(self, shape: Shape) -> DefaultState:
        fields, classes, capacity = shape
        window, warmup, increment = self.settings.schedule()
        budget, least = self.settings.memory_mb * 2**20, MIN_ROWS_A_CLASS * classes
        # A budget is about the rarest negatives, so it takes more of them.
        max_fpr = self.settings.max_fpr
        usual = CLASS_ROWS * (BUDGET_FACTOR if max_fpr else 1)
        per_class = 2**31 if window == "all" else max(window or usual, 2)
        rows = int(budget * WINDOW_SHARE) // (8 * fields + 4 * classes + 24)
        points = int(budget * POINTS_SHARE) // (8 * fields + 4 * HOSTS * (classes + 1) + 24)
        state = new_state(
            new_stream(self.settings.seed, fields, classes),
            new_window(capacity, fields, classes, per_class),
            min(capacity, usual, max(points, least)),
        )
        state.plan["row_limit"] = max(1, min(max(rows, least), per_class * classes))
        state.plan["warmup"], state.plan["increment"] = warmup or 0, increment or 0
        state.plan["pareto"], state.plan["alarm"] = self.settings.pareto, EMPTY
        state.plan["held_out"], state.classes["priority"] = (
            min(ALARMS / max_fpr, rows) if max_fpr else 0,
            1,
        )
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
        new.spreads[: len(old.spreads)] = old.spreads
        new.classes[:count], new.classes["points"] = old.classes[kept], 0
        new.points.places[: len(slots)] = np.minimum(old.points.places[slots], OUTSIDE)
        carry_archive(old, new, slots)
        for name, place in ("distrusted", DISTRUSTED), ("held_out", HELD_OUT):
            labels = new.window.slots["label"][new.points.places == place]
            new.classes[name] = np.bincount(labels, minlength=classes)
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
        new.tally["crowned"] = old.tally["crowned"]
        self.state = new

    def review(self) -> NDArray[np.intp]:
        fields, classes, capacity = self.shape
        verdict = review(self.state)
        size = len(verdict.slots)
        if verdict.changed or (size == capacity and capacity < self.state.plan["row_limit"][0]):
            self._rebuild(fields, classes, np.arange(classes), verdict.slots)
        settle(self.state, self.settings)
        return verdict.classes

    def mark_positive(self, label: int) -> None:
        self.state.classes["positive"][label] = True
        if self.settings.max_fpr:
            favour_negatives(self.state, label, self.settings.max_fpr)

    def finish(self) -> None:
        self.state.plan["warmup"] = 0

    def champion_stamp(self) -> Hashable:
        state = self.state
        changes = state.tally["crowned"].item(), state.plan["reviews"].item()
        return changes, state.stream.offsets.tobytes(), self.shape

    def champion(self) -> Champion | None:
        state = self.state
        active = np.flatnonzero(state.classes["active"])
        if len(active) < 2:
            return None
        symbionts = [Symbiont(i, champion_code(state, label)) for i, label in enumerate(active)]
        intercepts = tuple(state.classes["intercept"][active].tolist())
        calibration = Calibration(state.plan["slope"].item(), (intercepts,))
        offsets = state.stream.decision[active]
        return Champion(
            tuple(symbionts), calibration, active, tuple(offsets.tolist()) if offsets.any() else ()
        )

    def tally(self) -> Tally:
        state = self.state
        archive = np.flatnonzero(state.points.archived)
        solved = state.population.hits[:, archive // LANES] >> archive % LANES & 1
        covers = (solved[:, np.newaxis] >= solved).all(axis=2)
        # Of hosts with equal outcomes the first counts.
        beaten = covers & (~covers.T | np.tri(HOSTS, k=-1, dtype=np.bool_).T)
        return Tally(len(archive), int((~beaten.any(axis=0)).sum()), state.plan["drifts"].item())

    def rows_within(self, generations: int) -> int:
        increment, ages = self.state.plan["increment"].item(), self.state.classes["age"]
        usual = (ages.sum() + YOUTH) / (SURPRISE_EFFORT * max(len(ages), 1))
        return max(1, int(generations * (increment or usual)))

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
