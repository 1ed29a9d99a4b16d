"""Files of JSON lines, or of one JSON array."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from paretostream.records import limits, roles
from paretostream.records.batch import Batch
from paretostream.records.decode import from_parsed
from paretostream.records.display import listed, warn
from paretostream.records.files.chunks import RowError, Rows
from paretostream.records.flatten import flatten
from paretostream.records.labels import Labelled
from paretostream.records.layout import Names
from paretostream.records.messages import Parsed, Record, Reject, line_ends, parse
from paretostream.records.schema import Schema

_JSON_START = re.compile(rb"\s*(?:\[\s*[{\]]|\{)")
_JSON_DOCUMENT = re.compile(rb"\s*(?:\[|\{\s*\n)")
"""An array, or an object laid out over several lines."""
_CHUNK_BYTES = 1 << 18
_CHUNK_RECORDS = limits.MAX_SPARSE_CELLS // limits.MAX_FIELDS
"""A batch of no more rows has room for every field that a file may have."""

Chunks = Iterator[tuple[int, Parsed]]
"""Parsed records, and the number of the row at which their text starts."""


def is_json(path: Path, head: bytes) -> bool:
    named = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
    return named or bool(_JSON_START.match(head.removeprefix(codecs.BOM_UTF8)))


def read_batches(
    path: Path, chunks: Chunks, schema: Schema, labelled: Labelled, only: Names | None
) -> Iterator[tuple[Batch, Rows]]:
    unseen = set(only or ())
    if only is not None:
        schema = msgspec.structs.replace(schema, id_field="")  # Saves looking for ids.
    for first, parsed in chunks:
        # There is one message, and a row's line says more.
        parsed.origins = parsed.lines
        decoded = from_parsed(parsed, schema, labelled=labelled, only=only)
        _refuse(decoded.rejects, first)
        if only is None and len(decoded.batch.fields) == limits.MAX_FIELDS:
            _refuse_further_fields(parsed.records, schema)
        # Freed now, their memory is still in the cache when the next are parsed.
        parsed.records.clear()
        unseen.difference_update(decoded.batch.fields)
        # A record may lack a field, so only a file that has none of them is surely the wrong one.
        if only and len(decoded.batch) and len(unseen) == len(only):
            raise ValueError(
                f"the first records have no field that the model reads: {listed(only)}"
            )
        yield decoded.batch, decoded.origins + (first - 1)
    if unseen:
        warn(f"{path}: no record has {listed(sorted(unseen))}, which the model reads")


def read_chunks(file: pa.NativeFile, head: bytes) -> Chunks:
    with io.BufferedReader(file, _CHUNK_BYTES) as stream:
        if _JSON_DOCUMENT.match(head.removeprefix(codecs.BOM_UTF8)):
            document = stream.read(limits.MAX_MESSAGE_BYTES + 1)
            if len(document) > limits.MAX_MESSAGE_BYTES:
                size = f"{limits.MAX_MESSAGE_BYTES >> 20} MiB"
                raise ValueError(f"one JSON document of over {size}; save it as JSON lines")
            yield from _sliced(1, parse([document]))
            return
        first = 1
        while text := stream.read(_CHUNK_BYTES):
            rest_of_line = stream.readline(limits.MAX_RECORD_BYTES + 1)
            if len(rest_of_line) > limits.MAX_RECORD_BYTES:
                cause = f"longer than {limits.MAX_RECORD_BYTES >> 20} MiB"
                raise RowError(first + len(line_ends(text)), cause)
            text += rest_of_line
            if text.strip():
                yield from _sliced(first, parse([text]))
            first += len(line_ends(text))


def read_lines(chunks: Chunks) -> Iterator[tuple[list[bytes], Rows]]:
    for first, parsed in chunks:
        _refuse(parsed.rejects, first)
        rows = np.array(parsed.lines, np.intp) + (first - 1)
        yield list(map(msgspec.json.encode, parsed.records)), rows


def _sliced(first: int, parsed: Parsed) -> Chunks:
    if parsed.rejects or len(parsed.records) <= _CHUNK_RECORDS:
        yield first, parsed
        return
    for start in range(0, len(parsed.records), _CHUNK_RECORDS):
        some = slice(start, start + _CHUNK_RECORDS)
        yield first, Parsed(parsed.records[some], parsed.origins[some], parsed.lines[some], [])


def _refuse_further_fields(records: list[Record], schema: Schema) -> None:
    """A full batch keeps only the commonest fields, so the records may have had more."""
    names = set().union(*map(flatten, records))
    if sum(roles.is_feature(name, schema) for name in names) > limits.MAX_FIELDS:
        raise ValueError(limits.TOO_MANY_FIELDS)


def _refuse(rejects: list[Reject], first: int) -> None:
    if rejects:
        raise RowError(first + rejects[0].line - 1, rejects[0].reason)
