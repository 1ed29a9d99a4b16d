"""paretostream export"""

import sys
from typing import Annotated, Literal

from typer import Option

from paretostream.cli.options import ModelFile
from paretostream.errors import UserError


def export(
    model_file: ModelFile,
    to: Annotated[Literal["python", "sql"], Option(help="The language.")],
    table: Annotated[
        str | None, Option(metavar="[SCHEMA.]NAME", help="The table to read. [default: records]")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMNS", help="Columns to return beside the prediction, such as an id."),
    ] = None,
    typed: Annotated[
        bool,
        Option("--typed", help="A shorter, faster query, for numbers in columns of number types."),
    ] = False,
) -> None:
    """Print the model as a Python module or a SQL query that needs nothing else."""
    from paretostream.model.export.python import to_python
    from paretostream.model.export.sql import to_sql
    from paretostream.model.file import load

    if to == "python" and (table or keep or typed):
        raise UserError("--table, --keep and --typed need --to sql")
    model = load(model_file)
    columns = [name.strip() for names in keep or () for name in names.split(",") if name.strip()]
    code = to_python(model) if to == "python" else to_sql(model, table or "records", columns, typed)
    # As bytes, since neither the locale nor newline translation may change the text in a literal.
    sys.stdout.buffer.write(code.encode())
    sys.stdout.buffer.flush()
