"""From rows to a model file's content, with one evolved program for each class that needs one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paretostream.model.explain.usage import balanced_sample, measured
from paretostream.model.model import Calibration, Model, Symbiont
from paretostream.pagegp.champion import Champion, pick_champion
from paretostream.pagegp.evolution import evolve
from paretostream.pagegp.settings import PageSettings
from paretostream.pagegp.spool import Spool, spooled
from paretostream.programs.instructions import INSTRUCTION, Code, Op, Source
from paretostream.programs.jit import announce_compiling
from paretostream.records.batch import Batch
from paretostream.records.cells import Cells
from paretostream.records.schema import Schema


@dataclass(frozen=True)
class Trained:
    model: Model
    rows: int
    tournaments: int
    champions: tuple[Champion, ...]


def train(batches: Iterable[Batch], schema: Schema, settings: PageSettings) -> Trained:
    """Learn from labelled batches, which are read once and need not fit in memory."""
    with spooled(batches, schema, settings.block_size) as spool:
        return train_spooled(spool, settings)


def compile_kernels() -> None:
    """Compile or load everything that training needs, for those who are about to time it."""
    rows = Batch(("x",), np.array([[0.0, 1.0]]), {}, "ab", np.arange(2, dtype=np.int32))
    train([rows], Schema(), PageSettings(block_selections=1))


def train_spooled(spool: Spool, settings: PageSettings) -> Trained:
    """Two classes need one program, for the larger, as in the paper. More go one against rest."""
    classes = len(spool.classes)
    labels = [int(spool.class_rows.argmax())] if classes == 2 else range(classes)
    champions, tournaments = [], 0
    with announce_compiling():
        for label in labels:
            population, held = evolve(spool, label, settings)
            champions.append(pick_champion(population, spool.store, label))
            tournaments += held
    return Trained(build_model(champions, spool), spool.store.rows, tournaments, tuple(champions))


def build_model(champions: Sequence[Champion], spool: Spool) -> Model:
    bids = {c.label: np.concatenate([c.code, _wrapper(c)]) for c in champions}
    nothing = _instructions((Op.SET, 0, Source.ONE, 0, 0.0))
    classes, fields = tuple(spool.classes), spool.store.fields
    on_blocks = Model(
        classes=classes,
        fields=fields,
        symbionts=tuple(Symbiont(label, bids.get(label, nothing)) for label in range(len(classes))),
        calibration=Calibration(0.0, ((0.0,) * len(classes),)),
        schema=spool.schema,
        learner="page-gp",
    )
    origins = np.array([spool.origins.get(name, 0.0) for name in fields])
    model = replace(
        on_blocks,
        symbionts=tuple(Symbiont(s.label, _moved(s.code, origins)) for s in on_blocks.symbionts),
        codebook=spool.codebook,
        calibration=_calibration(on_blocks.trimmed(), spool),
    ).trimmed()
    sample = balanced_sample(_blocks(spool), fields)
    return measured(model, replace(sample, cells=sample.cells + origins[:, np.newaxis]))


def _wrapper(champion: Champion) -> Code:
    """Table 3's wrapper, as instructions: only whether the output is above 0 counts.

    Outputs have no scale, so the bid is the log likelihood ratio of that answer on the training
    rows. That makes separately evolved programs comparable, and gives scores a meaning.
    """
    detection, false_alarms = champion.detection_rate, champion.false_positive_rate
    yes = round(math.log(detection / false_alarms), 3)
    no = round(math.log((1 - detection) / (1 - false_alarms)), 3)
    output, half = champion.register, (yes - no) / 2
    sign = 2 if output == 1 else 1
    return _instructions(
        (Op.SET, sign, Source.REGISTER, output, 1.0),
        (Op.FLIP, sign, Source.ONE, 0, 0.0),
        (Op.DIV, sign, Source.REGISTER, output, 1.0),
        # sign × (sign + 1) / 2 is 1 for a positive output, and otherwise 0.
        (Op.SET, 0, Source.REGISTER, sign, half),
        (Op.ADD, 0, Source.ONE, 0, half),
        (Op.MUL, 0, Source.REGISTER, sign, 1.0),
        (Op.ADD, 0, Source.ONE, 0, no),
    )


def _instructions(*rows: tuple[Op, int, Source, int, float]) -> Code:
    return np.array([(*row, 0.0, 0.0) for row in rows], INSTRUCTION)


def _moved(code: Code, origins: Cells) -> Code:
    """The program for raw rows, where it has to subtract the origins itself."""
    code = code.copy()
    reads = code["source"] == Source.NUMBER
    code["low"][reads] = origins[code["index"][reads]]
    return code


def _calibration(model: Model, spool: Spool) -> Calibration:
    counts = np.zeros((len(model.classes), len(model.classes)))
    for block in _blocks(spool):
        np.add.at(counts, (np.asarray(block.labels), model.classify(block)), 1)
    return Calibration.from_confusion(counts)


def _blocks(spool: Spool) -> Iterator[Batch]:
    for block in range(len(spool.store)):
        cells, labels = spool.store.read(block)
        yield Batch(spool.store.fields, cells[:, : len(labels)], {}, spool.classes, labels)
