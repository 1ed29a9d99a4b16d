"""The fittest host, taken out of the population."""

import numpy as np
from numpy.typing import NDArray

from paretostream.model.model import Calibration, Model, Symbiont
from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.records.batch import Batch
from paretostream.sbb.default.state import DefaultState


def champion_code(state: DefaultState, label: int) -> Code:
    """A copy of its program for one class, with that class's present offset folded in."""
    population, offset = state.population, state.stream.offsets[label]
    slot = population.members[population.ranking[0], label]
    code: Code = population.code[label, slot, : population.symbionts["length"][label, slot]].copy()
    if not offset:
        return code
    if len(code) and code["source"][0] == Source.ONE:
        offset, code = round(offset + float(code["scale"][0]), 2), code[1:]
    bias = np.array([(Op.ADD, 0, Source.ONE, 0, offset, 0, 0)], INSTRUCTION)
    return np.concatenate([bias, code], dtype=INSTRUCTION)


def window_bids(state: DefaultState, slots: NDArray[np.intp]) -> NDArray[np.float64]:
    """Its bids on some rows of the window, as rows by classes."""
    classes, active = len(state.classes), np.flatnonzero(state.classes["active"]).tolist()
    fields = tuple(map(str, range(len(state.spreads))))
    model = Model(
        classes=tuple(range(classes)),
        fields=fields,
        symbionts=tuple(Symbiont(label, champion_code(state, label)) for label in active),
        calibration=Calibration(1.0, ((0.0,) * classes,)),
    )
    return model.bids(Batch(fields, state.window.rows[slots].T))
