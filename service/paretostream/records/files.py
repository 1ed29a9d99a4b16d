"""CSV, JSON lines and Parquet files, a bounded number of rows at a time.

The first row that cannot be read ends the reading, with the file, the row and the cause.
"""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import pyarrow as pa

from paretostream.errors import UserError
from paretostream.records import delimited, roles
from paretostream.records.batch import Batch
from paretostream.records.chunks import Chunk, Places, RowError, Rows
from paretostream.records.columns import ColumnReader
from paretostream.records.decode import from_parsed
from paretostream.records.display import warn
from paretostream.records.header import listed, named_columns, require_columns, respelled
from paretostream.records.labels import Labelled
from paretostream.records.layout import Names
from paretostream.records.limits import MAX_MESSAGE_BYTES, MAX_RECORD_BYTES
from paretostream.records.messages import Parsed, Reject, line_ends, parse
from paretostream.records.schema import Schema
from paretostream.records.strays import StrayText

_JSON_START = re.compile(rb"\s*(?:\[\s*[{\]]|\{)")
_JSON_DOCUMENT = re.compile(rb"\s*(?:\[|\{\s*\n)")
"""An array, or an object laid out over several lines."""
_JSON_CHUNK_BYTES = 1 << 18

ChunkReader = Callable[[Places], Iterator[Chunk]]


def read_batches(
    path: Path, schema: Schema, *, labelled: Labelled, only: Names | None = None
) -> Iterator[Batch]:
    """`only` are the fields that a model reads. They must be there, and no other is typed."""
    if schema.tap_labels and not labelled:
        labelled = "if present"
    with _naming(path):
        head = _head(path)
        batches = (
            _json_batches(path, head, schema, labelled, only)
            if _is_json(path, head)
            else _table_batches(path, head, schema, labelled, only)
        )
        strays = StrayText(schema)
        for batch, rows in batches:
            for warning in strays.find(batch, rows):
                warn(f"{path}: {warning}")
            if len(batch):
                yield batch


def count_rows(path: Path, schema: Schema) -> int:
    return sum(map(len, read_batches(path, schema, labelled=True, only=())))


def read_lines(path: Path, label: str = "class") -> Iterator[list[bytes]]:
    """Each row as one line of JSON, which decodes to the cells and label of `read_batches`."""
    with _naming(path):
        head = _head(path)
        if _is_json(path, head):
            for first, parsed in _json_chunks(path, head):
                _refuse(parsed.rejects, first)
                yield list(map(msgspec.json.encode, parsed.records))
        else:
            places, read = _open_table(path, head, [label])
            for chunk in read(places):
                yield chunk.lines(label)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise UserError(f"{path}: {cause}") from error


def _open(path: Path) -> pa.NativeFile:
    """Decompresses by the name's ending."""
    return pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else "detect")


def _head(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError("not a regular file" if path.exists() else "no such file")
    with _open(path) as stream:
        head: bytes = stream.read(MAX_RECORD_BYTES + 1)
    if not head.removeprefix(codecs.BOM_UTF8).strip():
        raise ValueError("the file is empty")
    if head.startswith(b"PK\x03\x04"):
        raise ValueError("a workbook or zip archive; save the table as CSV")
    return head


def _is_json(path: Path, head: bytes) -> bool:
    named = path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))
    return named or bool(_JSON_START.match(head.removeprefix(codecs.BOM_UTF8)))


def _json_batches(
    path: Path, head: bytes, schema: Schema, labelled: Labelled, only: Names | None
) -> Iterator[tuple[Batch, Rows]]:
    unseen = set(only or ())
    for first, parsed in _json_chunks(path, head):
        # There is one message, and a row's line says more.
        parsed.origins = parsed.lines
        decoded = from_parsed(parsed, schema, labelled=labelled, only=only)
        # Freed now, their memory is still in the cache when the next are parsed.
        parsed.records.clear()
        _refuse(decoded.rejects, first)
        unseen.difference_update(decoded.batch.fields)
        # A record may lack a field, so only a file that has none of them is surely the wrong one.
        if only and len(decoded.batch) and len(unseen) == len(only):
            raise ValueError(f"no record has any field that the model reads: {listed(only)}")
        yield decoded.batch, decoded.origins + (first - 1)
    if unseen:
        warn(f"{path}: no record has {listed(sorted(unseen))}, which the model reads")


def _json_chunks(path: Path, head: bytes) -> Iterator[tuple[int, Parsed]]:
    """Parsed records, and the number of the row that the first of their messages is."""
    with io.BufferedReader(_open(path), _JSON_CHUNK_BYTES) as stream:
        if _JSON_DOCUMENT.match(head.removeprefix(codecs.BOM_UTF8)):
            yield 1, parse([stream.read(MAX_MESSAGE_BYTES + 1)])
            return
        first = 1
        while text := stream.read(_JSON_CHUNK_BYTES) + stream.readline(MAX_RECORD_BYTES + 1):
            if text.strip():
                yield first, parse([text])
            first += len(line_ends(text))


def _refuse(rejects: list[Reject], first: int) -> None:
    if rejects:
        raise RowError(first + rejects[0].line - 1, rejects[0].reason)


def _table_batches(
    path: Path, head: bytes, schema: Schema, labelled: Labelled, only: Names | None
) -> Iterator[tuple[Batch, Rows]]:
    wanted = [schema.label, *roles.conditions(schema), *(only or ())]
    places, read = _open_table(path, head, wanted)
    require_columns(list(places), schema, labelled is True, only)
    readers = {
        name: ColumnReader(categorical=roles.is_categorical(name, schema))
        for name in sorted(places if only is None else only)
        if roles.is_feature(name, schema)
    }
    label = [schema.label] if labelled and schema.label in places else []
    for chunk in read({n: places[n] for n in (*readers, *label, *roles.conditions(schema))}):
        chunk = chunk.where(schema)
        batch = chunk.batch(readers)
        if label:
            classes, labels = chunk.labels(schema.label, required=labelled is True)
            batch = replace(batch, classes=classes, labels=labels)
        yield batch, chunk.rows


def _open_table(path: Path, head: bytes, wanted: list[str]) -> tuple[Places, ChunkReader]:
    """Each column's position by its name, and what reads some of those columns."""
    if head.startswith(b"PAR1"):
        from paretostream.records import parquet

        given, read = parquet.column_names(path), partial(parquet.read_chunks, path)
    else:
        header = delimited.find_header(head)
        given, read = header.names, partial(delimited.read_chunks, _open(path), header)
    return respelled(named_columns(given), wanted), read
