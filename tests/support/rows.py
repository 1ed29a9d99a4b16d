"""Batches as plain Python rows, so that tests can state what they expect."""

import json

from paretostream.records.batch import concatenate
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.decode import decode
from paretostream.records.files.reading import read_batches
from paretostream.records.schema import Schema


def rows_of(batch):
    """Numbers as floats and categories as text. Missing cells are left out."""
    return [
        {
            name: batch.texts[bits] if bits > MISSING_BITS else cell
            for name, cell, bits in zip(batch.fields, cells, all_bits, strict=True)
            if bits != MISSING_BITS
        }
        for cells, all_bits in zip(
            batch.cells.T.tolist(), bits_of(batch.cells).T.tolist(), strict=True
        )
    ]


def labels_of(batch):
    """As repr, since Python takes 1, 1.0 and True for equal."""
    return [repr(batch.classes[index]) for index in batch.labels]


def decoded(*records, labelled=False, only=None, **schema):
    messages = [r if isinstance(r, bytes) else json.dumps(r).encode() for r in records]
    return decode(messages, Schema(**schema), labelled=labelled, only=only)


def read(path, labelled=True, only=None, **schema):
    return concatenate(list(read_batches(path, Schema(**schema), labelled=labelled, only=only)))
