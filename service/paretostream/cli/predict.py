"""paretostream predict"""

import sys

from msgspec.structs import replace

from paretostream.cli.options import DataFile, ModelFile

_SLICE_PROBABILITIES = 1 << 14
"""Answered at a time: few enough to stay in the cache, however many classes there are."""


def predict(model_file: ModelFile, file: DataFile) -> None:
    """Print CSV with a row for each of the file's: the prediction, then the probabilities."""
    from paretostream.model.answers.writing import csv_header, csv_lines
    from paretostream.model.evaluation import source_fields, tapped
    from paretostream.model.file import load
    from paretostream.records.files.reading import read_batches

    model = load(model_file)
    # Leaving rows out would misalign the answers with the file.
    schema = replace(model.schema, where=())
    batches = read_batches(file, schema, labelled=False, only=source_fields(model))
    # Held back until rows have been read, so that a refused file prints nothing.
    header = csv_header(model)
    for batch in tapped(model, batches):
        for rows in batch.slices(_SLICE_PROBABILITIES // len(model.classes)):
            sys.stdout.buffer.writelines([header, csv_lines(model, rows)])
            header = b""
    sys.stdout.buffer.write(header)
    sys.stdout.buffer.flush()
