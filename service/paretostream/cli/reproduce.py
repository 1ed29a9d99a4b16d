"""`reproduce`: either paper's experiments, with tables and plots."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from paretostream.errors import UserError
from paretostream.experiments.plan import Plan

MAX_RUNS = 1000


def reproduce(
    study: Annotated[
        Literal["streaming", "subsets"], Argument(help="The 2012 paper's, or the 2004 paper's.")
    ],
    runs: Annotated[
        int | None,
        Option(min=1, max=MAX_RUNS, metavar="N", help="Seeds each. [default: the paper's number]"),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="For results. [default: results/STUDY]")
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Runs at a time. [default: one a core]")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this data set. Repeat for more.")
    ] = None,
    configuration: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this one, such as w05P or dss-dss. Repeat for more."),
    ] = None,
    scale: Annotated[
        float, Option(metavar="SHARE", help="The length of a run, as a share of the paper's.")
    ] = 1.0,
) -> None:
    """Run a paper's experiments. Run again, it goes on where it stopped."""
    if not (find_spec("matplotlib") and find_spec("scipy")):
        raise UserError("reproduce needs matplotlib and scipy: pip install 'paretostream[plot]'")
    plan = Plan(
        out=out or Path("results", study),
        jobs=jobs or _cores(),
        runs=runs,
        scale=scale,
        datasets=dataset or (),
        configurations=configuration or (),
    )
    print(import_module(f"paretostream.experiments.{study}.report").reproduce(plan), end="")
    print(f"The report, figures and CSV are in {plan.out}", file=sys.stderr)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
