"""The scoring worker's outputs: a JSON line for each record, and a message for each message."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct

from paretostream.log.base import Message
from paretostream.model import answers
from paretostream.model.model import Model
from paretostream.records.batch import Label
from paretostream.records.decode import Decoded
from paretostream.records.messages import Parsed, parse

# Leaves room for the key in the megabyte that Kafka takes by default.
_OUTPUT_BYTES = 768 << 10
_ENCODER = msgspec.json.Encoder()


class Scored(Struct, gc=False):
    id: Any
    label: Label
    scores: Any
    probabilities: Any
    model_version: str


class Unscored(Struct, gc=False):
    id: Any
    error: str
    model_version: str


Line = Scored | Unscored


def score(model: Model, messages: list[Message]) -> list[tuple[Message, bytes]]:
    """Outputs in the records' order. Lines that do not fit one message go on in the next."""
    parsed = parse([message.value or b"" for message in messages])
    decoded = answers.read(model, parsed)
    lines, origins = _scored(model, decoded), parsed.origins
    unknown = answers.unknown_rows(model, parsed.records)
    if decoded.rejects or unknown or len(set(origins)) < len(messages):
        lines, origins = _with_errors(model, len(messages), parsed, decoded, lines, unknown)
    outputs: list[tuple[Message, bytes]] = []
    start = 0
    for index, message in enumerate(messages):
        stop = bisect_left(origins, index + 1, start)
        outputs += zip(repeat(message), _encoded(lines[start:stop]))
        start = stop
    return outputs


def _scored(model: Model, decoded: Decoded) -> list[Line]:
    found = answers.answers(model, decoded.batch)
    columns = (map(attrgetter(name), found) for name in ("label", "scores", "probabilities"))
    return list(map(Scored, decoded.ids or repeat(None), *columns, repeat(model.version)))


def _with_errors(
    model: Model,
    messages: int,
    parsed: Parsed,
    decoded: Decoded,
    scored: list[Line],
    unknown: list[int],
) -> tuple[list[Line], list[int]]:
    """A line for everything that came in, and the message that each line belongs to."""
    places = list(zip(parsed.origins, parsed.lines, strict=True))
    lines: dict[tuple[int, int], Line] = {
        (reject.message, reject.line): Unscored(None, reject.reason, model.version)
        for reject in decoded.rejects
    }
    lines |= zip([place for place in places if place not in lines], scored, strict=True)
    for place in map(places.__getitem__, unknown):
        if isinstance(lines[place], Scored):
            lines[place] = Unscored(lines[place].id, answers.unknown_reason(model), model.version)
    for empty in set(range(messages)).difference(message for message, _ in lines):
        lines[empty, 1] = Unscored(None, "the message holds no record", model.version)
    order = sorted(lines)
    return [lines[place] for place in order], [message for message, _ in order]


def _encoded(lines: list[Line]) -> Iterator[bytes]:
    text, start = _ENCODER.encode_lines(lines), 0
    while start < len(text):
        end = text.rfind(b"\n", start, start + _OUTPUT_BYTES)
        if end < 0:
            end = text.index(b"\n", start)
            yield _ENCODER.encode(Unscored(None, "the id is too long", lines[0].model_version))
        else:
            yield text[start:end]
        start = end + 1
