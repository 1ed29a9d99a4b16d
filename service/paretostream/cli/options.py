"""Options that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from paretostream.errors import UserError
from paretostream.records.batch import class_key
from paretostream.records.labels import label_from_text
from paretostream.records.schema import Schema
from paretostream.sbb.settings import Settings

Kafka = Annotated[str | None, Option(metavar="HOST:PORT", help="Kafka bootstrap servers.")]
Topic = Annotated[str | None, Option(help="The topic of records.")]
KafkaOption = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A kafka-python client setting. Repeat for more."),
]
DataFile = Annotated[Path, Argument(metavar="FILE", help="CSV, JSON lines or Parquet.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]

_Fields = list[str] | None


@dataclass(frozen=True)
class SchemaOptions:
    """How records are read. None stands for an option that was not given."""

    label: Annotated[str | None, Option(metavar="FIELD", help="The label. [default: class]")] = None
    id_field: Annotated[
        str | None, Option(metavar="FIELD", help="The id, never a feature. [default: id]")
    ] = None
    ignore: Annotated[
        _Fields, Option(metavar="FIELDS", help="Never features: names or globs, comma separated.")
    ] = None
    features: Annotated[
        _Fields, Option(metavar="FIELDS", help="The only features: names or globs.")
    ] = None
    categorical: Annotated[
        _Fields, Option(metavar="FIELDS", help="Fields whose numbers are categories.")
    ] = None
    where: Annotated[
        list[str] | None,
        Option(metavar="FIELD=VALUE", help="Keep only such rows. Repeat for more."),
    ] = None
    taps: Annotated[
        int | None, Option(metavar="N", help="Read this row and N-1 earlier ones. [default: 1]")
    ] = None
    tap_stride: Annotated[
        int | None, Option(metavar="ROWS", help="Rows between taps. [default: 1]")
    ] = None
    tap_labels: Annotated[
        bool | None, Option("--tap-labels/--no-tap-labels", help="Also read earlier labels.")
    ] = None

    def given(self) -> dict[str, Any]:
        """The options that were given, as keywords of Schema."""
        given = _given(self)
        for name in given.keys() & {"ignore", "features", "categorical"}:
            names = (part.strip() for value in given[name] for part in value.split(","))
            given[name] = tuple(sorted(set(filter(None, names))))
        if self.where:
            given["where"] = tuple(sorted(set(map(_condition, self.where))))
        return given

    def schema(self) -> Schema:
        return Schema(**self.given())


@dataclass(frozen=True)
class LearnerOptions:
    """How rows are learned. None stands for an option that was not given."""

    seed: Annotated[int | None, Option(metavar="N", help="The random seed. [default: 0]")] = None
    profile: Annotated[
        Literal["default", "paper"] | None, Option(help="The tuned learner, or the 2012 paper's.")
    ] = None
    pareto: Annotated[
        bool | None, Option("--pareto/--no-pareto", help="Pareto archiving. [default: on]")
    ] = None
    window: Annotated[
        str | None, Option(metavar="ROWS|all", help="Recent rows that points are drawn from.")
    ] = None
    warmup: Annotated[
        int | None, Option(metavar="ROWS", help="Rows before the first generation.")
    ] = None
    increment: Annotated[
        float | None, Option(metavar="ROWS", help="Rows a generation; may be below 1.")
    ] = None
    stream_rows: Annotated[
        int | None, Option(metavar="N", help="Use the paper's schedule for a stream of N rows.")
    ] = None
    objective: Annotated[
        Literal["balanced", "accuracy"] | None,
        Option(help="Weigh classes equally, or make the fewest errors. [default: balanced]"),
    ] = None
    positive: Annotated[str | None, Option(metavar="CLASS", help="The class to alert on.")] = None
    max_fpr: Annotated[
        float | None, Option(metavar="RATE", help="The false-alarm budget for --positive.")
    ] = None
    memory_mb: Annotated[
        int | None, Option(metavar="MB", help="Memory for stored rows. [default: 64]")
    ] = None

    def given(self) -> dict[str, Any]:
        """The options that were given, as keywords of Settings."""
        given = _given(self)
        if self.window not in (None, "all"):
            try:
                given["window"] = int(given["window"])
            except ValueError:
                raise UserError(f"--window takes rows or 'all', not {self.window!r}") from None
        if self.positive is not None:
            given["positive"] = class_key(label_from_text(self.positive))
        return given

    def settings(self) -> Settings:
        return Settings(**self.given())


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, and pass the dataclass on."""
    parameters = inspect.signature(command).parameters
    groups = {n: p.annotation for n, p in parameters.items() if _is_group(p.annotation)}
    spread = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in dataclasses.fields(group)})
        command(**values)

    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return run


def _is_group(annotation: object) -> bool:
    return isinstance(annotation, type) and dataclasses.is_dataclass(annotation)


def _given(options: object) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if value not in (None, [])}


def _condition(pair: str) -> tuple[str, str]:
    field, equals, value = pair.partition("=")
    if not field or not equals:
        raise UserError(f"--where takes FIELD=VALUE, not {pair!r}")
    return field, value
