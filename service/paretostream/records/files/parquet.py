"""Parquet files. Only the columns that are needed are read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import FileMetaData, ParquetFile

from paretostream.records.columns import flat_columns, flat_names
from paretostream.records.files.chunks import Chunk, Places

_CHUNK_CELLS = 1 << 20
_CODED_BYTES = 2
"""A text column that takes fewer bytes a value than this has few distinct ones."""
_SMALL_BYTES = 4 << 20
"""So has one that is smaller than this, though it may be huge with each value written out."""


def column_names(path: Path) -> list[str]:
    with ParquetFile(path) as file:
        return flat_names(file.schema_arrow)


def read_chunks(path: Path, places: Places) -> Iterator[Chunk]:
    with ParquetFile(path) as file:
        schema, coded = file.schema_arrow, _coded_columns(file.metadata)
    holders = [(top.name, name) for top in schema for name in flat_names(pa.schema([top]))]
    needed = list(dict.fromkeys(holders[place][0] for place in places.values()))
    first, size = 1, _CHUNK_CELLS // (len(places) + 16)
    with ParquetFile(path, read_dictionary=coded, buffer_size=1 << 16, pre_buffer=False) as file:
        for rows in file.iter_batches(size, columns=needed, use_threads=False):
            flat = flat_columns(pa.Table.from_batches([rows]))
            columns = {name: flat[holders[place][1]] for name, place in places.items()}
            yield Chunk(columns, np.arange(first, first + len(rows)))
            first += len(rows)


def _coded_columns(metadata: FileMetaData) -> list[int]:
    """Those that are best read as a dictionary and indices, as they are stored."""
    if not metadata.num_row_groups:
        return []
    columns = map(metadata.row_group(0).column, range(metadata.num_columns))
    return [
        index
        for index, column in enumerate(columns)
        if column.physical_type == "BYTE_ARRAY"
        and column.total_uncompressed_size < max(_SMALL_BYTES, _CODED_BYTES * column.num_values)
    ]
