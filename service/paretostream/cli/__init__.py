"""The command line: one thin module a command, each importing heavy things only when it runs."""

import gc
import sys

import typer

from paretostream.cli.demo import demo
from paretostream.cli.evaluate import evaluate
from paretostream.cli.explain import explain
from paretostream.cli.export import export
from paretostream.cli.inspect import inspect
from paretostream.cli.predict import predict
from paretostream.cli.produce import produce
from paretostream.cli.reproduce import reproduce
from paretostream.cli.score import score
from paretostream.cli.serve import serve
from paretostream.cli.train import train
from paretostream.errors import UserError
from paretostream.records.display import printable
from paretostream.records.limits import YOUNG_OBJECTS

app = typer.Typer(
    help="Learn rare classes from a stream, and serve a model that a person can read.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks show local variables, which may hold passwords and users' records.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# The options of commands that run in containers are also environment variables.
for service in (demo, serve, produce, score):
    app.command(context_settings={"auto_envvar_prefix": "PARETOSTREAM"})(service)
for command in (inspect, train, predict, evaluate, explain, export, reproduce):
    app.command()(command)


def main() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    try:
        app(prog_name="paretostream")
    except (UserError, OSError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(1)
