"""CSV, JSON lines and Parquet files, a bounded number of rows at a time.

The first row that cannot be read ends the reading, with the file, the row and the cause.
"""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from paretostream.errors import UserError
from paretostream.records import roles
from paretostream.records.batch import Batch
from paretostream.records.columns import ColumnReader
from paretostream.records.decode import decode
from paretostream.records.display import warn
from paretostream.records.files import delimited, json_files
from paretostream.records.files.chunks import Chunk, Places, Rows
from paretostream.records.files.header import named_columns, require_columns, respelled
from paretostream.records.files.strays import StrayText
from paretostream.records.labels import Labelled
from paretostream.records.layout import Names
from paretostream.records.limits import MAX_RECORD_BYTES
from paretostream.records.schema import Schema

_SAMPLE_ROWS = 1000

ChunkReader = Callable[[Places], Iterator[Chunk]]


def read_batches(
    path: Path, schema: Schema, *, labelled: Labelled, only: Names | None = None
) -> Iterator[Batch]:
    """`only` are the fields that a model reads. They must be there, and no other is typed."""
    if schema.tap_labels and not labelled:
        labelled = "if present"
    with _naming(path):
        head = _head(path)
        if json_files.is_json(path, head):
            chunks = json_files.read_chunks(_open(path), head)
            batches = json_files.read_batches(path, chunks, schema, labelled, only)
        else:
            batches = _table_batches(path, head, schema, labelled, only)
        strays = StrayText(schema)
        for batch, rows in batches:
            for warning in strays.find(batch, rows):
                warn(f"{path}: {warning}")
            if len(batch):
                yield batch


def read_lines(path: Path, label: str = "class", categorical: Names = ()) -> Iterator[list[bytes]]:
    """Each row as one line of JSON, which decodes to the cells and label of `read_batches`."""
    schema = Schema(label=label, categorical=categorical)
    with _naming(path):
        for chunk, (lines, rows) in enumerate(_lines(path, schema)):
            # Typing every row would double the work, and a whole column's spelling shows at once.
            if chunk == 0:
                sample = decode(lines[:_SAMPLE_ROWS], schema, labelled=False)
                for warning in StrayText(schema).find(sample.batch, rows[sample.origins]):
                    warn(f"{path}: {warning}")
            yield lines


def _lines(path: Path, schema: Schema) -> Iterator[tuple[list[bytes], Rows]]:
    head = _head(path)
    if json_files.is_json(path, head):
        yield from json_files.read_lines(json_files.read_chunks(_open(path), head))
    else:
        places, read = _open_table(path, head, [schema.label])
        for chunk in read(places):
            yield chunk.lines(schema), chunk.rows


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
        from paretostream.records.files import parquet

        given, read = parquet.column_names(path), partial(parquet.read_chunks, path)
    else:
        header = delimited.find_header(head)
        given, read = header.names, partial(delimited.read_chunks, _open(path), header)
    return respelled(named_columns(given), wanted), read
