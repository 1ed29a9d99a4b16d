"""The model file: versioned JSON, checked in full before any kernel sees it."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from paretostream.durable import write_atomically
from paretostream.errors import UserError
from paretostream.model.model import Calibration, Decision, Model, Symbiont, Usage
from paretostream.programs.assembly import assemble, disassemble
from paretostream.records.batch import Label, label_text
from paretostream.records.cells import category_bits
from paretostream.records.schema import Schema

FORMAT = 1
MAX_BYTES = 16 * 2**20


class _Header(Struct):
    paretostream_model: int


class _Symbiont(Struct, forbid_unknown_fields=True):
    label: Annotated[int, Meta(ge=0)] = msgspec.field(name="class")
    code: list[str]


class _File(Struct, forbid_unknown_fields=True, omit_defaults=True):
    paretostream_model: int
    learner: str
    schema: Schema
    classes: Annotated[tuple[Label, ...], Meta(min_length=2, max_length=1024)]
    fields: Annotated[tuple[str, ...], Meta(max_length=10_000)]
    other_fields: tuple[str, ...]
    categories: tuple[str, ...]
    codebook: dict[str, tuple[str, ...]]
    decision: Decision
    calibration: Calibration
    symbionts: Annotated[list[_Symbiont], Meta(min_length=1, max_length=4096)]
    usage: Usage | None = None


def dumps(model: Model) -> bytes:
    categories = list(model.texts)
    content = _File(
        FORMAT,
        model.learner,
        model.schema,
        model.classes,
        model.fields,
        model.known_fields[len(model.fields) :],
        tuple(model.texts.values()),
        dict(model.codebook),
        model.decision,
        model.calibration,
        [_Symbiont(s.label, disassemble(s.code, categories)) for s in model.symbionts],
        model.usage,
    )
    return msgspec.json.encode(content) + b"\n"


def content_hash(model: Model) -> str:
    return hashlib.sha256(dumps(replace(model, usage=None))).hexdigest()[:16]


def loads(data: bytes) -> Model:
    content = _decode(data)
    _check(content)
    categories = [category_bits(text) for text in content.categories]
    return Model(
        classes=content.classes,
        fields=content.fields,
        known_fields=content.fields + content.other_fields,
        symbionts=tuple(
            Symbiont(s.label, assemble(s.code, len(content.fields), categories))
            for s in content.symbionts
        ),
        texts=dict(zip(categories, content.categories, strict=True)),
        codebook=content.codebook,
        schema=content.schema,
        calibration=content.calibration,
        decision=content.decision,
        learner=content.learner,
        usage=content.usage,
    )


def save(model: Model, path: Path) -> None:
    """Write the file whole or not at all. A link is followed, and a pipe or device kept."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(dumps(model))
        else:
            _replace(path.resolve(), dumps(model))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def _replace(path: Path, data: bytes) -> None:
    write_atomically(path, data, path.with_name(f".{path.name}.{os.getpid()}.partial"))


def load(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            return loads(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _decode(data: bytes) -> _File:
    if len(data) > MAX_BYTES:
        raise UserError(f"a model file is at most {MAX_BYTES // 2**20} MiB")
    try:
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).paretostream_model
        if version == FORMAT:
            return msgspec.json.decode(text, type=_File)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"not a paretostream model: {error}") from error
    raise UserError(
        f"the model has format {version} and this release reads {FORMAT}: upgrade paretostream"
    )


def _check(content: _File) -> None:
    classes, decision = len(content.classes), content.decision
    intercepts = content.calibration.intercepts
    constants = [content.calibration.slope, *decision.offsets, *(x for r in intercepts for x in r)]
    rules = {
        "a class is listed twice": len(set(map(label_text, content.classes))) == classes,
        "a field is listed twice": len(set(content.fields)) == len(content.fields),
        "a category is listed twice": all(
            len(set(texts)) == len(texts)
            for texts in (content.categories, *content.codebook.values())
        ),
        "a symbiont bids for an unlisted class": all(s.label < classes for s in content.symbionts),
        "the offsets do not match the classes": len(decision.offsets) in (0, classes),
        "the positive class is not listed": 0 <= (decision.positive or 0) < classes,
        "the calibration does not match the classes": len(intercepts) in (1, classes)
        and all(len(row) == classes for row in intercepts),
        "a constant is out of range": all(abs(constant) < 1e100 for constant in constants),
        "the usage does not match the symbionts and fields": _usage_fits(content),
    }
    for fault, holds in rules.items():
        if not holds:
            raise UserError(f"not a valid model: {fault}")


def _usage_fits(content: _File) -> bool:
    if (usage := content.usage) is None:
        return True
    sizes = (len(usage.wins), len(usage.changes)) == (len(content.symbionts), len(content.fields))
    counts = (*usage.wins, *usage.changes)
    if not all(
        0 <= trend.field < len(content.fields) and 0 <= trend.label < len(content.classes)
        for trend in usage.trends
    ):
        return False
    return sizes and usage.rows > 0 and all(0 <= count <= usage.rows for count in counts)
