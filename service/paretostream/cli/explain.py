"""paretostream explain"""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from paretostream.cli.options import AsJson, ModelFile
from paretostream.errors import UserError


def explain(
    model_file: ModelFile,
    data: Annotated[
        Path | None,
        Option(metavar="FILE", help="Rank fields and symbionts on these labelled rows."),
    ] = None,
    idle: Annotated[bool, Option("--all", help="Also show symbionts that won no row.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the fields that matter and what each class bids, in the data's own words."""
    from paretostream.model.explain.description import as_text, describe
    from paretostream.model.file import load

    model = load(model_file)
    if data is not None:
        from paretostream.model.evaluation import labelled_rows, source_fields
        from paretostream.model.explain.usage import balanced_sample, measured
        from paretostream.records.files.reading import read_batches

        batches = read_batches(data, model.schema, labelled=True, only=source_fields(model))
        sample = balanced_sample(labelled_rows(model, batches), model.fields)
        if not len(sample):
            raise UserError(f"{data}: no rows to measure on")
        model = measured(model, sample)
    description = describe(model, idle=idle)
    print(msgspec.json.encode(description).decode() if as_json else as_text(description))
