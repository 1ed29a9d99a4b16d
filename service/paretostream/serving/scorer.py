"""The scoring worker's outputs: a JSON line for each record, and a message for each message."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from paretostream.log.base import Message
from paretostream.model.answers import questions
from paretostream.model.answers.template import Filled
from paretostream.model.answers.writing import json_lines
from paretostream.model.model import Model
from paretostream.records.decode import Decoded
from paretostream.records.messages import Parsed, parse

# Leaves room for the key in the megabyte that Kafka takes by default.
_OUTPUT_BYTES = 768 << 10


def score(model: Model, messages: list[Message]) -> list[tuple[Message, bytes]]:
    """Outputs in the records' order. Lines that do not fit one message go on in the next."""
    parsed = parse([message.value or b"" for message in messages])
    decoded = questions.read(model, parsed)
    scored = json_lines(model, decoded.batch, decoded.ids)
    unknown = questions.unknown_rows(model, parsed.records)
    firsts = decoded.origins.searchsorted(np.arange(len(messages) + 1))
    if decoded.rejects or unknown or not np.diff(firsts).all():
        texts = _with_errors(model, len(messages), parsed, decoded, scored, unknown)
    else:
        texts = _cut(scored.text, scored.starts[firsts].tolist())
    return [
        (message, output)
        for message, text in zip(messages, texts, strict=True)
        for output in ([text] if len(text) <= _OUTPUT_BYTES else _in_parts(model, text))
    ]


def _cut(lines: memoryview, starts: list[int]) -> list[bytes]:
    """Each piece without its last line break."""
    return [lines[start : stop - 1].tobytes() for start, stop in pairwise(starts)]


def _with_errors(
    model: Model,
    messages: int,
    parsed: Parsed,
    decoded: Decoded,
    scored: Filled,
    unknown: list[int],
) -> list[bytes]:
    """The lines of each message: one for everything that came in."""
    places = list(zip(parsed.origins, parsed.lines, strict=True))
    lines = {(r.message, r.line): _unscored(model, r.reason) for r in decoded.rejects}
    answered = [place for place in places if place not in lines]
    lines |= zip(answered, _cut(scored.text, scored.starts.tolist()), strict=True)
    ids = dict(zip(answered, decoded.ids or [None] * len(answered), strict=True))
    for place in ids.keys() & map(places.__getitem__, unknown):
        lines[place] = _unscored(model, questions.unknown_reason(model), ids[place])
    by_message: list[list[bytes]] = [[] for _ in range(messages)]
    for (message, _), line in sorted(lines.items()):
        by_message[message].append(line)
    empty = _unscored(model, "the message holds no record")
    return [b"\n".join(own) or empty for own in by_message]


def _in_parts(model: Model, text: bytes) -> Iterator[bytes]:
    text, start = text + b"\n", 0
    while start < len(text):
        end = text.rfind(b"\n", start, start + _OUTPUT_BYTES)
        if end < 0:
            end = text.index(b"\n", start)
            yield _unscored(model, "the id is too long")
        else:
            yield text[start:end]
        start = end + 1


def _unscored(model: Model, error: str, record_id: Any = None) -> bytes:
    return msgspec.json.encode({"id": record_id, "error": error, "model_version": model.version})
