"""A model: one host that stands alone, and how it answers."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import get_ident
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import force_setattr
from numpy.typing import NDArray

from paretostream.model import auction
from paretostream.model.codebook import Codebook, encode
from paretostream.programs.assembly import categories_in
from paretostream.programs.blocks import ABSENT
from paretostream.programs.instructions import INSTRUCTION, Code, Source
from paretostream.programs.interpreter import padded
from paretostream.records.batch import Batch, Label
from paretostream.records.schema import Schema

MAX_OTHER_FIELDS = 128
"""Fields seen in training but not read that a model names. More would only swell its file."""


class Symbiont(NamedTuple):
    label: int
    """The index of the class that it bids for."""
    code: Code


class Calibration(Struct, frozen=True, forbid_unknown_fields=True):
    """probabilities = softmax(slope × bids + intercepts).

    `intercepts` has one row. For learners whose bids have no scale it has a row for each winning
    class instead, and the slope is 0.
    """

    slope: float
    intercepts: tuple[tuple[float, ...], ...]

    @classmethod
    def from_confusion(cls, counts: NDArray[np.float64]) -> "Calibration":
        """From counts of rows by true class, then by predicted class."""
        frequency = (counts.sum(axis=1) + 1) / (counts.sum() + len(counts))
        logits = np.log(counts.T + frequency).round(3)
        return cls(0.0, tuple(map(tuple, logits.tolist())))


class Decision(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The label is the class with the highest bid plus offset; the first class wins a tie."""

    objective: Literal["balanced", "accuracy", "budget"] = "balanced"
    offsets: tuple[float, ...] = ()
    """One a class, or none at all."""
    positive: int | None = None
    """The index of the class that counts as an alert."""
    max_fpr: float | None = None

    def __post_init__(self) -> None:
        # msgspec knows a default by its identity, and equal models must have one version.
        force_setattr(self, "objective", sys.intern(self.objective))


class Trend(Struct, frozen=True, array_like=True):
    """Given either value in the field, that per cent of the rows is answered with the class."""

    field: int
    label: int
    values: tuple[float | str | None, float | str | None]
    """Numbers, categories, None for missing, or ANY_OTHER."""
    percents: tuple[int, int]


class Usage(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Counts on a sample of rows in which every class is equally common, for `explain`."""

    rows: int
    wins: tuple[int, ...]
    """By symbiont."""
    changes: tuple[int, ...]
    """By field: the answers that change when its values are shuffled."""
    trends: tuple[Trend, ...] = ()


class Prediction(NamedTuple):
    labels: NDArray[np.int64]
    """Indices into the model's classes. The other arrays are rows by classes."""
    scores: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    bids: NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    classes: tuple[Label, ...]
    fields: tuple[str, ...]
    """The fields that the programs read, by index."""
    symbionts: tuple[Symbiont, ...]
    calibration: Calibration
    known_fields: tuple[str, ...] = ()
    """Those, then others that training saw."""
    texts: Mapping[int, str] = field(default_factory=dict)
    """The categories that the programs name, by their bits."""
    codebook: Codebook = field(default_factory=dict)
    schema: Schema = field(default_factory=Schema)
    decision: Decision = field(default_factory=Decision)
    learner: str = "default"
    """What made it: `default`, `paper` or `page-gp`."""
    usage: Usage | None = None

    def trimmed(self) -> "Model":
        """The same model with only the fields, categories and codes that its programs use."""
        code = self._code
        used = sorted(set(code["index"][code["source"] >= Source.NUMBER].tolist()))
        fields = tuple(self.fields[index] for index in used)
        unread = sorted(set(self.fields) - set(fields))[:MAX_OTHER_FIELDS]
        return replace(
            self,
            fields=fields,
            known_fields=(*fields, *unread),
            symbionts=tuple(Symbiont(s.label, _renumbered(s.code, used)) for s in self.symbionts),
            texts={bits: self.texts[bits] for bits in categories_in(code)},
            codebook={name: self.codebook[name] for name in fields if name in self.codebook},
        )

    def portable(self) -> "Model":
        """A copy for another process, with its version worked out and no kernel's arrays."""
        copy = replace(self)
        vars(copy)["version"] = self.version
        return copy

    @cached_property
    def version(self) -> str:
        """A hash of all in the model file but `usage`, which has no bearing on answers."""
        from paretostream.model.file import content_hash  # The file format imports this module.

        return content_hash(self)

    @property
    def size(self) -> int:
        return len(self._code)

    @property
    def offsets(self) -> tuple[float, ...]:
        """What is added to each class's bid when the label is chosen."""
        return self.decision.offsets or (0.0,) * len(self.classes)

    def classify(self, batch: Batch) -> NDArray[np.int64]:
        """Each row's class, as an index."""
        return self._run(batch, planes=0)[0]

    def predict(self, batch: Batch) -> Prediction:
        winners, planes = self._run(batch, planes=3)
        planes = planes[:, :, : len(winners)].transpose(0, 2, 1)
        return Prediction(
            winners, planes[auction.SCORES], planes[auction.PROBABILITIES], planes[auction.BIDS]
        )

    def bids(self, batch: Batch) -> NDArray[np.float64]:
        """Each class's best bid, as rows by classes. With no symbiont it is the lowest float32."""
        return self.predict(batch).bids

    def bids_of(self, programs: Sequence[Code], batch: Batch) -> NDArray[np.float64]:
        """Rows by programs, for any programs on the model's fields."""
        apart = replace(
            self,
            classes=tuple(range(len(programs))),
            symbionts=tuple(map(Symbiont._make, enumerate(programs))),
            calibration=Calibration(0.0, ((0.0,) * len(programs),)),
            decision=Decision(),
        )
        return apart.bids(batch)

    def best_symbionts(
        self, bids: NDArray[np.float64], labels: NDArray[np.int64]
    ) -> NDArray[np.intp]:
        """In each row of the symbionts' bids, the highest bidder for that row's label."""
        own = self._spans[:, 0] == labels[:, np.newaxis]
        return np.asarray(np.where(own, bids, -np.inf).argmax(axis=1))

    def _run(self, batch: Batch, planes: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        if self.codebook:
            batch = encode(self.codebook, batch)
        rows, classes = len(batch), len(self.classes)
        winners = np.empty(padded(rows), np.int64)
        out = np.zeros((planes, classes, len(winners)))
        block, scratch = auction.scratch_for(get_ident(), len(self.fields), classes)
        auction.compiled_auction()(
            self._code,
            self._spans,
            self._constants,
            batch.cells,
            self._columns(batch.fields),
            block,
            scratch,
            winners,
            out,
        )
        return winners[:rows], out

    def _columns(self, names: tuple[str, ...]) -> NDArray[np.int64]:
        """Where each of the model's fields is in a batch. Batches mostly repeat one layout."""
        known, columns = self._layout[0]
        if known != names:
            position = {name: index for index, name in enumerate(names)}
            columns = np.array([position.get(name, ABSENT) for name in self.fields], np.int64)
            self._layout[0] = names, columns
        return columns

    @cached_property
    def _layout(self) -> list[tuple[tuple[str, ...], NDArray[np.int64]]]:
        return [((), np.full(len(self.fields), ABSENT, np.int64))]

    @cached_property
    def _code(self) -> Code:
        # numba keeps every dtype object that it meets, and unpickled arrays bring their own.
        programs = [np.empty(0, INSTRUCTION), *(s.code for s in self.symbionts)]
        return np.concatenate(programs, dtype=INSTRUCTION)

    @cached_property
    def _spans(self) -> NDArray[np.int64]:
        lengths = np.array([len(s.code) for s in self.symbionts], np.int64)
        labels = np.array([s.label for s in self.symbionts], np.int64)
        return np.column_stack([labels, lengths.cumsum() - lengths, lengths.cumsum()])

    @cached_property
    def _constants(self) -> NDArray[np.float64]:
        slopes = (self.calibration.slope,) * len(self.classes)
        return np.array([self.offsets, slopes, *self.calibration.intercepts], np.float64)


def _renumbered(code: Code, used: Sequence[int]) -> Code:
    code = code.copy()
    reads = code["source"] >= Source.NUMBER
    code["index"][reads] = np.searchsorted(used, code["index"][reads])
    return code
