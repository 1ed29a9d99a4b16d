"""paretostream train"""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from msgspec.structs import replace
from typer import Option

from paretostream.cli.options import (
    AsJson,
    DataFile,
    LearnerOptions,
    SchemaOptions,
    with_option_groups,
)
from paretostream.cli.training_file import TrainingFile
from paretostream.errors import UserError
from paretostream.pagegp.settings import PageSettings, Sampling
from paretostream.records.display import listed, printable, warn
from paretostream.records.labels import lookalikes
from paretostream.sbb.settings import Settings

if TYPE_CHECKING:
    from paretostream.model.model import Model


class _Trained(NamedTuple):
    model: "Model"
    rows: int
    generations: int
    seconds: float


@with_option_groups
def train(
    file: DataFile,
    model: Annotated[Path, Option(metavar="FILE", help="Where the model is written.")],
    reading: SchemaOptions,
    learning: LearnerOptions,
    shuffle: Annotated[
        bool, Option("--shuffle", help="Shuffle the rows first, by --seed.")
    ] = False,
    learner: Annotated[
        Literal["sbb", "page-gp"], Option(help="The stream learner, or the 2004 paper's.")
    ] = "sbb",
    sampling: Annotated[
        Sampling | None, Option(help="How page-gp picks rows. [default: dss-dss]")
    ] = None,
    block_size: Annotated[
        int | None, Option(metavar="ROWS", help="Rows in a page-gp block. [default: 5000]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn from a file in one pass, and write the model."""
    from paretostream.model.file import save

    schema, settings = reading.schema(), learning.settings()
    _check_destination(model, file)
    source = TrainingFile(file, schema, settings.seed if shuffle else None)
    of_pages = {"sampling": sampling, "block_size": block_size}
    of_pages = {name: value for name, value in of_pages.items() if value is not None}
    if learner == "page-gp":
        _refuse(learning.given().keys() - {"seed"}, "has no use with --learner page-gp")
        trained = _train_pages(source, PageSettings(seed=settings.seed, **of_pages))  # type: ignore[arg-type]
    else:
        _refuse(of_pages, "needs --learner page-gp")
        trained = _train_stream(source, settings)
    for group in lookalikes(sorted(source.class_keys)):
        warn(
            f"{file}: the labels {listed(group)} look alike, but were learned as different classes"
        )
    save(trained.model, model)
    _report(trained, model, as_json)


def _train_stream(source: TrainingFile, settings: Settings) -> _Trained:
    from paretostream.cli.training_checks import checked
    from paretostream.sbb.learner import Learner, compile_kernels

    if settings.profile == "paper" and settings.stream_rows is None:
        settings = replace(settings, stream_rows=source.count_rows() or None)
    compile_kernels(settings)
    started = time.process_time()
    learner = Learner(settings, source.schema)
    for batch in source:
        if refusals := learner.learn(batch):
            raise UserError(f"{source.file}: {refusals[0].reason}")
    learner.finish()
    champion, progress = learner.measured_champion(), learner.progress()
    seconds = time.process_time() - started - source.seconds
    champion = checked(champion, learner, source)
    return _Trained(champion, progress.rows, progress.generation, seconds)


def _train_pages(source: TrainingFile, settings: PageSettings) -> _Trained:
    from paretostream.pagegp import training

    training.compile_kernels()
    started = time.process_time()
    trained = training.train(source, source.schema, settings)
    seconds = time.process_time() - started - source.seconds
    return _Trained(trained.model, trained.rows, trained.tournaments, seconds)


def _check_destination(model: Path, file: Path) -> None:
    """Before the training that a mistake here would waste."""
    if model.is_dir() or not model.parent.is_dir():
        raise UserError(f"cannot write {model}: --model names a file in a folder that exists")
    if model.exists() and file.exists() and model.samefile(file):
        raise UserError(f"--model {model} would overwrite the training data")


def _refuse(options: Iterable[str], reason: str) -> None:
    for name in sorted(options):
        raise UserError(f"--{name.replace('_', '-')} {reason}")


def _report(trained: _Trained, path: Path, as_json: bool) -> None:
    model = trained.model
    if as_json:
        figures = {
            "rows": trained.rows,
            "generations": trained.generations,
            "train_seconds": trained.seconds,
            "model_version": model.version,
        }
        print(json.dumps(figures))
    else:
        print(
            f"Learned {trained.rows:,} rows in {trained.seconds:.1f} s. "
            f"Wrote {printable(str(path))}: "
            f"{len(model.classes)} classes, {len(model.fields)} fields, {model.size} instructions."
        )
