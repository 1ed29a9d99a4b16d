"""The default profile, from the Python side: its sizes, its reviews and its champion."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from paretostream.model.model import Calibration, Symbiont
from paretostream.records.cells import Cells
from paretostream.sbb.default import archive, fitness, intake, points, variation
from paretostream.sbb.default.archive import count_host_front
from paretostream.sbb.default.carry import carry_state, thinned
from paretostream.sbb.default.champion import champion_code
from paretostream.sbb.default.decision import (
    ALARMS,
    decision_offsets,
    favour_negatives,
    intercepts,
    settle,
)
from paretostream.sbb.default.pace import BURST, rows_paying_for
from paretostream.sbb.default.prices import UNUSABLE, WIDTH
from paretostream.sbb.default.review import review
from paretostream.sbb.default.state import HOSTS, DefaultState, new_state
from paretostream.sbb.profile import Champion, Profile, Shape, Tally
from paretostream.sbb.stream import new_stream
from paretostream.sbb.window import EMPTY, capacity_for, new_window, occupied

PARTS = archive, fitness, intake, points, variation
"""Importing these registers them with the engine."""

CLASS_ROWS = 32768
BUDGET_FACTOR = 4
"""A false-alarm budget is about the rarest negatives, so it takes this many times the rows."""
WINDOW_SHARE, POINTS_SHARE = 0.6, 0.4
"""How the memory budget is spent."""
MIN_ROWS_A_CLASS = 8


class DefaultProfile(Profile):
    state: DefaultState

    def blank(self, shape: Shape) -> DefaultState:
        fields, classes, capacity = shape
        window, warmup, increment = self.settings.schedule()
        budget, least = self.settings.memory_mb * 2**20, MIN_ROWS_A_CLASS * classes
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
        state.plan["held_out"] = min(ALARMS / max_fpr, rows) if max_fpr else 0
        state.plan["slope"] = state.classes["priority"] = 1
        return state

    def reshape(self, fields: int, classes: int, kept: NDArray[np.intp]) -> None:
        slots = occupied(self.state.window)
        slots = slots[np.isin(self.state.window.slots["label"][slots], kept)]
        self._rebuild(fields, classes, kept, slots)

    def _rebuild(
        self, fields: int, classes: int, kept: NDArray[np.intp], slots: NDArray[np.intp]
    ) -> None:
        """Move these rows and all that was learned into a new state."""
        old = self.state
        limit = int(self.blank(Shape(fields, classes, 1)).plan["row_limit"][0])
        slots = thinned(slots, old.window.slots["label"][slots], limit)
        new = self.blank(Shape(fields, classes, capacity_for(len(slots), limit)))
        carry_state(old, new, slots, kept)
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
        plan = self.state.plan[0]
        plan["warmup"] = 0
        if not self.state.stream.clock["generation"][0]:
            plan["credit"] = max(plan["credit"], BURST)

    def unread_fields(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.state.spreads[:, WIDTH] == UNUSABLE)

    def champion_stamp(self) -> Hashable:
        state = self.state
        changes = state.tally["crowned"].item(), state.plan["reviews"].item()
        return changes, state.stream.offsets.tobytes(), intercepts(state).tobytes(), self.shape

    def champion(self) -> Champion | None:
        state = self.state
        active = np.flatnonzero(state.classes["active"])
        if len(active) < 2:
            return None
        symbionts = [
            Symbiont(i, champion_code(state, label)) for i, label in enumerate(active.tolist())
        ]
        shares = tuple(intercepts(state)[active].tolist())
        calibration = Calibration(state.plan["slope"].item(), (shares,))
        offsets = decision_offsets(state, self.settings)[active]
        return Champion(
            tuple(symbionts), calibration, active, tuple(offsets.tolist()) if offsets.any() else ()
        )

    def tally(self) -> Tally:
        state = self.state
        archived = int(state.points.archived.sum())
        return Tally(archived, count_host_front(state), state.plan["drifts"].item())

    def rows_within(self, generations: int) -> int:
        return rows_paying_for(self.state, generations)

    def held_cells(self) -> list[Cells]:
        window = self.state.window
        return [window.rows, self.state.population.code["low"].copy()]
