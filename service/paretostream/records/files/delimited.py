"""CSV files as people save them. DuckDB sniffs the separator, and Arrow reads the cells as text."""

import csv
import re
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from paretostream.records.columns import is_null
from paretostream.records.files.chunks import Chunk, Places, RowError
from paretostream.records.files.misleading import refuse_misleading, refuse_totals
from paretostream.records.limits import MAX_RECORD_BYTES

_NOT_UTF8 = "not UTF-8 text; save the file as CSV UTF-8"
_SEPARATORS = ",;\t|"
_SAMPLE_LINES = 100
_CHUNK_ROWS, _MAX_BLOCKS = 4096, 16
_HEADER_FILL = 0.75
"""The header is the first row with this share of a usual row's cells. Titles have fewer."""
_EMPTY = [" " * spaces for spaces in range(16)]


class Header(NamedTuple):
    names: list[str]
    separator: str
    rows: int
    """Rows up to and including the header, and then their size."""
    size: int


def find_header(head: bytes) -> Header:
    """From the first bytes of a file."""
    lines = head.splitlines(keepends=True)
    lines = lines[: min(_SAMPLE_LINES, len(lines) - (len(head) > MAX_RECORD_BYTES))]
    if not lines:
        raise RowError(1, f"longer than {MAX_RECORD_BYTES >> 20} MiB")
    text = [_text(line, number) for number, line in enumerate(lines, 1)]
    separator = _sniff_separator(text)
    # The module's limit on a cell is global, and lower than ours.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_BYTES))
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, len(text))]
    # The first name may be blank: it is where pandas and R write their index.
    filled = [sum(map(bool, row[1:])) + 1 if any(row) else 0 for row, _ in rows]
    if not any(filled):
        raise ValueError("the file has no header")
    usual = statistics.median_high(filter(None, filled))
    first = next(row for row, cells in enumerate(filled) if cells >= _HEADER_FILL * usual)
    names, line = rows[first]
    refuse_misleading([row for row, _ in rows[first + 1 :]], names, separator, first + 2)
    return Header(names, separator, first + 1, sum(map(len, lines[:line])))


def _text(line: bytes, number: int) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeError:
        raise RowError(number, _NOT_UTF8) from None


def _sniff_separator(lines: list[str]) -> str:
    text = "".join(lines)
    present = [separator for separator in _SEPARATORS if separator in text]
    # Starting DuckDB takes longer than reading a small file, and here it would have no choice.
    if len(present) == 1 and present[0] in lines[0]:
        return present[0]
    import duckdb

    sniff = "SELECT Delimiter FROM sniff_csv('{}', all_varchar=true, null_padding=true, {})"
    lenient = "strict_mode=false, parallel=false, quote='\"', escape='\"', comment=''"
    # An open quote would hide every separator after it.
    lines = [line for line in lines if line.count('"') % 2 == 0]
    # On a copy, since DuckDB would take a user's path for a glob or an address.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_bytes("".join(line.rstrip("\r\n") + "\n" for line in lines).encode())
        try:
            found = database.execute(sniff.format(str(sample).replace("'", "''"), lenient))
            return str(found.fetchall()[0][0])
        except duckdb.Error:
            raise ValueError("not CSV, JSON lines or Parquet") from None


def read_chunks(stream: pa.NativeFile, header: Header, places: Places) -> Iterator[Chunk]:
    """The rows below the header, less those that are empty."""
    stream.read(header.size)
    first = header.rows + 1
    chunk = None
    for rows in _joined(_read(stream, header)):
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        chunk = Chunk(columns, np.arange(first, first + len(rows)), header.separator)
        first += len(rows)
        if all(column.null_count for column in rows.columns):
            chunk = chunk.keep(~np.logical_and.reduce(list(map(is_null, rows.columns))))
        refuse_totals(chunk)
        yield replace(chunk, columns={n: chunk.columns[str(place)] for n, place in places.items()})
    if chunk and len(chunk.rows):
        last = chunk.columns[str(len(header.names) - 1)][-1].as_py()
        if last and last.endswith("\n"):
            raise RowError(chunk.rows[-1], "a quote is never closed")


def _joined(blocks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A block of a wide file has few rows, and each column of a chunk has a fixed cost."""
    for first in blocks:
        more = list(islice(blocks, min(_CHUNK_ROWS // (len(first) or 1), _MAX_BLOCKS - 1)))
        yield pa.concat_batches([first, *more]) if more else first


def _read(stream: pa.NativeFile, header: Header) -> Iterator[pa.RecordBatch]:
    names = [str(position) for position in range(len(header.names))]
    ragged = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(header.separator, "").strip():
            return "skip"
        cause = f"{row.actual_columns} cells, where the header has {len(names)}"
        ragged.append(RowError(header.rows + row.number, cause))
        return "error"

    read = pyarrow.csv.ReadOptions(
        column_names=names, use_threads=False, block_size=MAX_RECORD_BYTES
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=header.separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=on_ragged,
    )
    convert = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=_EMPTY, strings_can_be_null=True
    )
    done = header.rows
    try:
        for rows in pyarrow.csv.open_csv(stream, read, parse, convert):
            done += len(rows)
            yield rows
    except pa.ArrowInvalid as error:
        if "Empty CSV file" not in str(error):
            raise (ragged[0] if ragged else _explained(str(error), header, done)) from None


def _explained(message: str, header: Header, done: int) -> ValueError:
    if "straddl" in message:
        cause = f"longer than {MAX_RECORD_BYTES >> 20} MiB, or a quote is never closed"
        return RowError(done + 1, cause)
    if found := re.search(r"Row #(\d+).*invalid UTF8", message):
        return RowError(header.rows + int(found[1]), _NOT_UTF8)
    return ValueError(message)
