"""How a model's answers are laid out: for /predict, for the scoring worker, and as CSV."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from paretostream.model.answers.template import Blank, Filled, Part, Template, compiled_fill
from paretostream.model.auction import compiled_auction
from paretostream.model.explain.reasons import explain_rows
from paretostream.records.batch import Batch, label_text
from paretostream.records.display import csv_cell

if TYPE_CHECKING:
    from paretostream.model.model import Model

_JSON = msgspec.json.Encoder()


def load_kernels() -> None:
    """Compile or load all that answering takes, so that no request waits for it."""
    compiled_auction()
    compiled_fill()


def json_items(model: "Model", batch: Batch, *, explain: bool = False) -> memoryview:
    """An object for each row, with a comma before each."""
    if not explain:
        return _json(model, (b",{",), (b"}",)).fill(model.predict(batch)).text
    template = _json(model, (b",{",), (b',"explanation":', Blank.NOTE, b"}"))
    return template.fill(model.predict(batch), _JSON.encode_lines(explain_rows(model, batch))).text


def json_lines(model: "Model", batch: Batch, ids: list[Any] | None) -> Filled:
    """An object for each row, with its id and the model's version."""
    version = b',"model_version":%b}\n' % _JSON.encode(model.version)
    template = _json(model, (b'{"id":', Blank.NOTE if ids else b"null", b","), (version,))
    return template.fill(model.predict(batch), _JSON.encode_lines(ids or ()))


def csv_header(model: "Model") -> bytes:
    names = [csv_cell(f"p_{label_text(label)}") for label in model.classes]
    return ",".join(["prediction", *names]).encode() + b"\n"


def csv_lines(model: "Model", batch: Batch) -> memoryview:
    return _csv(model).fill(model.predict(batch)).text


@lru_cache(maxsize=1)
def _csv(model: "Model") -> Template:
    parts = [Blank.LABEL, *(b",", Blank.PROBABILITY) * len(model.classes), b"\n"]
    return Template(parts, [csv_cell(label).encode() for label in model.classes])


@lru_cache(maxsize=4)
def _json(model: "Model", opening: tuple[Part, ...], closing: tuple[Part, ...]) -> Template:
    parts = [*opening, b'"label":', Blank.LABEL, b',"scores":', *_by_class(model, Blank.SCORE)]
    parts += [b',"probabilities":', *_by_class(model, Blank.PROBABILITY), *closing]
    return Template(parts, list(map(_JSON.encode, model.classes)))


def _by_class(model: "Model", blank: Blank) -> Iterator[Part]:
    for index, label in enumerate(model.classes):
        yield from (b"," if index else b"{", _JSON.encode(label_text(label)), b":", blank)
    yield b"}"
