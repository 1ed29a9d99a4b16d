"""The paper profile, from the Python side: its sizes, its start and its champion."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from paretostream.model.codebook import encode, extended
from paretostream.model.model import Calibration, Symbiont
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING
from paretostream.sbb.paper import hosts, points, schedule, variation
from paretostream.sbb.paper.state import PaperState, new_state
from paretostream.sbb.profile import Champion, Profile, Shape, Tally
from paretostream.sbb.stream import carry_stream, new_stream
from paretostream.sbb.window import capacity_for, carry_window, new_window, occupied

PARTS = hosts, points, schedule, variation
"""Importing these registers them with the engine."""

ENDLESS_WINDOW, ENDLESS_WARMUP, ENDLESS_INCREMENT = 2000, 500, 1.0
ALL_ROWS = 2**31 - 1
CROWDED = 2.0**-12
"""A field whose range is this small beside its values would lose half its digits in float32."""


class PaperProfile(Profile):
    state: PaperState

    def blank(self, shape: Shape) -> PaperState:
        fields, classes, capacity = shape
        stream = new_stream(self.settings.seed, fields, classes)
        state = new_state(stream, new_window(capacity, fields, classes, capacity))
        window, warmup, increment = self.settings.schedule()
        state.plan[0] = (
            ALL_ROWS if window == "all" else window or ENDLESS_WINDOW,
            warmup or ENDLESS_WARMUP,
            increment or ENDLESS_INCREMENT,
            self.settings.pareto,
            False,
        )
        return state

    def reshape(self, fields: int, classes: int, kept: NDArray[np.intp]) -> None:
        old, known = self.state, self.shape.fields
        slots, plan = occupied(old.window), old.plan[0]
        capacity = capacity_for(len(slots), int(max(plan["window"], plan["warmup"])))
        new = self.blank(Shape(fields, classes, capacity))
        carry_stream(old.stream, new.stream, kept)
        carry_window(old.window, new.window, slots, kept)
        new.points.cells[:known], new.points.cells[known:] = old.points.cells, MISSING
        new.symbionts.origins[:known] = old.symbionts.origins
        self.state = old._replace(
            stream=new.stream,
            window=new.window,
            points=old.points._replace(cells=new.points.cells),
            symbionts=old.symbionts._replace(origins=new.symbionts.origins),
            scratch=new.scratch,
        )

    def review(self) -> NDArray[np.intp]:
        fields, classes, _ = self.shape
        self.reshape(fields, classes, np.arange(classes))
        if self.state.stream.clock["rows"][0] >= self.state.plan["warmup"][0]:
            self.finish()
        return np.arange(classes)

    def finish(self) -> None:
        if self.state.plan["started"][0] or self.shape.classes < 2 or not self.shape.fields:
            return
        self.state.plan["started"] = True
        rows = self.state.window.rows[occupied(self.state.window)]
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        crowded = (low < high) & (high - low < CROWDED * np.abs(low))
        self.state.symbionts.origins[:] = np.where(crowded, low / 2 + high / 2, 0)

    def champion_stamp(self) -> Hashable:
        return int(self.state.stream.clock["rows"][0]), self.state.plan["started"].item()

    def champion(self) -> Champion | None:
        stream, symbionts = self.state.stream, self.state.symbionts
        if stream.clock["generation"][0] == 0:
            return None
        host = self.state.hosts[symbionts.tally["champion"][0]]
        slots = host["members"][: host["size"]]
        members = tuple(
            Symbiont(int(info["label"]), code[: info["size"]])
            for info, code in zip(symbionts.info[slots], symbionts.code[slots], strict=True)
        )
        rows_per_count = stream.classes["rows"] / np.maximum(stream.classes["scored"], 1)
        calibration = Calibration.from_confusion(stream.confusion * rows_per_count[:, np.newaxis])
        return Champion(members, calibration, np.arange(self.shape.classes))

    def tally(self) -> Tally:
        tally = self.state.symbionts.tally[0]
        return Tally(int(tally["point_front"]), int(tally["host_front"]))

    def rows_within(self, generations: int) -> int:
        return max(1, int(generations * self.state.plan["increment"][0]))

    def encode(self, batch: Batch) -> Batch:
        if not batch.texts:
            return batch
        self.codebook = extended(self.codebook, batch)
        return encode(self.codebook, batch)
