"""The learner: batches in, champions out. It does no I/O and counts rows, never seconds."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from paretostream.errors import UserError
from paretostream.model.answers.writing import load_kernels
from paretostream.model.explain.usage import measured, spread
from paretostream.model.model import Decision, Model
from paretostream.programs.jit import announce_compiling
from paretostream.records.batch import Batch, Label, class_key
from paretostream.records.cells import MISSING_BITS, bits_of, category_bits
from paretostream.records.schema import Schema
from paretostream.records.taps import Taps
from paretostream.sbb.algorithm import advance
from paretostream.sbb.default.profile import DefaultProfile
from paretostream.sbb.paper.profile import PaperProfile
from paretostream.sbb.profile import Profile, Shape
from paretostream.sbb.settings import Settings
from paretostream.sbb.snapshot import Meta, Snapshot, arrays_of, fill
from paretostream.sbb.vocabulary import Vocabulary
from paretostream.sbb.window import occupied

PROFILES: dict[str, type[Profile]] = {"default": DefaultProfile, "paper": PaperProfile}
SLICE_ROWS = 8192
"""Rows handled at a time, which bounds copies and the rescans that a new field or class costs."""
MIN_TEXTS = 1 << 16


class Refusal(NamedTuple):
    row: int
    reason: str


class Progress(NamedTuple):
    rows: int
    generation: int
    point_archive_size: int
    host_archive_size: int
    drifts: int
    class_rows: dict[str, int]
    prequential_dr: dict[str, float]
    """The champion's test-then-train DR on each class's last one or two thousand rows."""


class Learner:
    """The same settings and rows give the same state, bit for bit, however they are batched."""

    def __init__(self, settings: Settings, schema: Schema) -> None:
        self.settings, self.schema = settings, schema
        self.taps = Taps(schema)
        self._vocabulary = Vocabulary()
        self._profile = PROFILES[settings.profile](settings)
        self._texts: dict[int, str] = {}
        self._sweep_at = MIN_TEXTS
        self._champion: tuple[Hashable, Model | None] = (None, None)

    def learn(self, batch: Batch) -> list[Refusal]:
        """Learn labelled rows in order. Returns those refused for passing a limit."""
        batch = self.taps.push(batch)
        self._texts.update(batch.texts)
        refusals, row = [], 0
        while row < len(batch):
            rest = batch if row == 0 and len(batch) <= SLICE_ROWS else _slice(batch, row)
            taken = self._learn_familiar(rest)
            if not taken and (reason := self._admit(rest)):
                refusals.append(Refusal(row, reason))
                taken = 1
            row += taken
        if len(self._texts) > self._sweep_at:
            self._texts = self._held_texts()
            self._sweep_at = max(MIN_TEXTS, 2 * len(self._texts))
        return refusals

    def finish(self) -> None:
        """For a stream that has ended: cut short a warm-up that it was too short for."""
        self._profile.finish()
        self._learn_familiar(Batch((), np.empty((0, 0)), labels=np.empty(0, np.int32)))

    def champion(self) -> Model | None:
        """The best host so far. It is the same object until it changes."""
        stamp = self._profile.champion_stamp()
        if stamp != self._champion[0]:
            self._champion = stamp, self._build_champion()
        return self._champion[1]

    def measured_champion(self) -> Model | None:
        """The champion with its usage on the window's rows, for a model that people will read."""
        if (model := self.champion()) is None:
            return None
        window = self._profile.state.window
        held = np.flatnonzero(window.counts)
        slots = [window.members[c, spread(window.counts[c], len(held))] for c in held]
        rows = window.rows[np.array(slots, np.intp).ravel()]
        return measured(model, Batch(tuple(self._vocabulary.fields), rows.T))

    def progress(self) -> Progress:
        stream = self._profile.state.stream
        keys = [class_key(label) for label in self._vocabulary.classes]
        hits, scored = stream.confusion.diagonal().tolist(), stream.classes["scored"].tolist()
        return Progress(
            int(stream.clock["rows"][0]),
            int(stream.clock["generation"][0]),
            *self._profile.tally(),
            dict(zip(keys, stream.classes["rows"].tolist(), strict=True)),
            {key: hit / rows for key, hit, rows in zip(keys, hits, scored, strict=True) if rows},
        )

    def unread_fields(self) -> list[str]:
        """Those left out for rising or falling with the order of the rows, or for vanishing."""
        return [self._vocabulary.fields[index] for index in self._profile.unread_fields()]

    def rows_within(self, generations: int) -> int:
        """About how many rows pay for that many generations."""
        return self._profile.rows_within(generations)

    def sample(self) -> Batch:
        """The rows in the window, oldest first."""
        window = self._profile.state.window
        slots = occupied(window)
        fields, classes = tuple(self._vocabulary.fields), tuple(self._vocabulary.classes)
        labels = window.slots["label"][slots]
        return Batch(fields, window.rows[slots].T, dict(self._texts), classes, labels)

    def snapshot(self) -> Snapshot:
        meta = Meta(
            self.settings,
            self.schema,
            self._vocabulary.fields,
            self._vocabulary.classes,
            self._profile.shape.capacity,
            list(self._held_texts().values()),
            dict(self._profile.codebook),
            self.taps.snapshot(),
        )
        return Snapshot(msgspec.to_builtins(meta), dict(arrays_of(self._profile.state)))

    def digest(self) -> str:
        return self.snapshot().digest()

    @classmethod
    def restore(cls, snapshot: Snapshot, schema: Schema | None = None) -> "Learner":
        """The learner that made the snapshot. A given schema replaces the stored one."""
        try:
            meta = msgspec.convert(snapshot.meta, Meta)
        except msgspec.ValidationError as error:
            raise UserError(f"the stored learner is damaged: {error}") from error
        shape = Shape(len(meta.fields), len(meta.classes), meta.capacity)
        if np.shape(snapshot.arrays.get("window.rows", ())) != (shape.capacity, shape.fields):
            raise UserError("the stored learner is damaged: its window does not fit")
        learner = cls(meta.settings, schema or meta.schema)
        learner.taps.restore(meta.taps)
        learner._vocabulary = Vocabulary(meta.fields, meta.classes)
        learner._texts = {category_bits(text): text for text in meta.categories}
        learner._profile.codebook = meta.codebook
        learner._profile.state = learner._profile.blank(shape)
        fill(learner._profile.state, snapshot.arrays)
        return learner

    def _learn_familiar(self, batch: Batch) -> int:
        """Learn the leading rows that fit the vocabulary as it stands, and count them."""
        profile, vocabulary = self._profile, self._vocabulary
        labels, columns = vocabulary.familiar_labels(batch), vocabulary.columns(batch)
        familiar = batch if len(labels) == len(batch) else batch.take(slice(len(labels)))
        cells = np.require(profile.encode(familiar).cells, requirements=["C", "W"])
        row = advance(profile.state, cells, columns, labels, 0)
        while profile.state.stream.clock["review"][0]:
            profile.state.stream.clock["review"] = False
            kept = profile.review()
            if len(kept) < len(vocabulary.classes):
                vocabulary.classes = [vocabulary.classes[label] for label in kept]
                profile.reshape(len(columns), len(kept), kept)
                labels = labels[:row]
            row = advance(profile.state, cells, columns, labels, row)
        return row

    def _admit(self, batch: Batch) -> str | None:
        vocabulary, known = self._vocabulary, len(self._vocabulary.classes)
        if reason := vocabulary.admit(batch):
            return reason
        self._profile.reshape(len(vocabulary.fields), len(vocabulary.classes), np.arange(known))
        if len(vocabulary.classes) > known and self._positive(vocabulary.classes) == known:
            self._profile.mark_positive(known)
        return None

    def _held_texts(self) -> dict[int, str]:
        """The categories that the state still holds."""
        if not self._texts:
            return {}
        held = set()
        for cells in self._profile.held_cells():
            bits = bits_of(cells)
            held.update(np.unique_values(bits[bits > MISSING_BITS]).tolist())
        return {bits: self._texts[bits] for bits in sorted(held)}

    def _build_champion(self) -> Model | None:
        champion = self._profile.champion()
        if champion is None:
            return None
        classes = tuple(self._vocabulary.classes[label] for label in champion.classes)
        settings, positive = self.settings, self._positive(classes)
        decision = Decision(settings.objective, champion.offsets, positive)
        if settings.max_fpr and positive is not None:
            decision = Decision("budget", champion.offsets, positive, settings.max_fpr)
        return Model(
            classes=classes,
            fields=tuple(self._vocabulary.fields),
            symbionts=champion.symbionts,
            calibration=champion.calibration,
            texts=self._texts,
            codebook=self._profile.codebook,
            schema=self.schema,
            decision=decision,
            learner=settings.profile,
        ).trimmed()

    def _positive(self, classes: Sequence[Label]) -> int | None:
        keys = [class_key(label) for label in classes]
        return keys.index(self.settings.positive) if self.settings.positive in keys else None


def _slice(batch: Batch, row: int) -> Batch:
    return batch.take(slice(row, row + SLICE_ROWS))


def compile_kernels(settings: Settings | None = None) -> None:
    """Compile or load the kernels of one profile, or of all, with a message if that takes long."""
    rows = Batch(("x",), np.arange(8.0)[np.newaxis], {}, "ab", np.arange(8, dtype=np.int32) % 2)
    load_kernels()
    with announce_compiling():
        for profile in [settings.profile] if settings else PROFILES:
            learner = Learner(msgspec.convert({"profile": profile}, Settings), Schema())
            learner.learn(rows)
            learner.finish()
