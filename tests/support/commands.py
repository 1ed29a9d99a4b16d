"""The command line, run in this process. A UserError is raised, and not printed."""

from typer.testing import CliRunner

from paretostream.cli import app


def invoke(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def run(*arguments):
    return invoke(*arguments).stdout
