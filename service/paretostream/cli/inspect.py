"""paretostream inspect"""

import json
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

from paretostream.cli.options import (
    AsJson,
    Kafka,
    KafkaOption,
    SchemaOptions,
    Topic,
    with_option_groups,
)
from paretostream.errors import UserError
from paretostream.log.address import LogAddress
from paretostream.log.options import parse_options, shown
from paretostream.records.display import listed, percent, printable, table
from paretostream.records.labels import lookalikes
from paretostream.records.limits import MAX_CLASSES
from paretostream.records.schema import Schema

if TYPE_CHECKING:
    from paretostream.records.batch import Batch
    from paretostream.records.inspection.survey import Survey

_PATIENCE_SECONDS = 15
_ENOUGH_REJECTS = 10_000
_LABELS_SHOWN = 30


@with_option_groups
def inspect(
    reading: SchemaOptions,
    file: Annotated[Path | None, Argument(help="CSV, JSON lines or Parquet.")] = None,
    kafka: Kafka = None,
    topic: Topic = None,
    kafka_option: KafkaOption = None,
    rows: Annotated[int, Option(min=1, help="How many of the first rows to read.")] = 200_000,
    as_json: AsJson = False,
) -> None:
    """Show the fields, labels and likely leaks of a file or topic. Nothing is committed."""
    from paretostream.records.files.reading import read_batches
    from paretostream.records.inspection.survey import first_rows, survey

    schema = reading.schema()
    # The id is no feature, but it belongs in a list of the fields.
    with_id = msgspec.structs.replace(schema, id_field="")
    address = LogAddress(kafka, parse_options(kafka_option or ()))
    rejected: Counter[str] = Counter()
    if file and not (kafka or topic):
        batches = read_batches(file, with_id, labelled="if present")
    elif kafka and topic and not file:
        batches = _topic_batches(address, topic, with_id, rejected)
    else:
        raise UserError("give either a file, or --kafka HOST:PORT and --topic")
    sample = first_rows(batches, rows)
    if not len(sample):
        cause = f": {rejected.most_common(1)[0][0]}" if rejected else ""
        raise UserError(f"{file or topic} has no rows that can be read{cause}")
    found = survey(sample)
    command = _serve_command(found, schema, address, topic)
    if as_json:
        print(json.dumps(msgspec.to_builtins(found) | {"rejected": rejected, "command": command}))
    else:
        parts = [_fields(found), _labels(found, schema.label), _cautions(found, rejected)]
        print(*filter(None, parts), f"Start from:\n  {command}", sep="\n\n")


def _topic_batches(
    address: LogAddress, topic: str, schema: Schema, rejected: Counter[str]
) -> Iterator["Batch"]:
    from paretostream.records.decode import decode

    with closing(address.open().reader(topic, None)) as reader:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            if messages := reader.poll(0.2):
                values = [message.value for message in messages if message.value is not None]
                decoded = decode(values, schema, labelled="if present")
                rejected.update(reject.reason for reject in decoded.rejects)
                yield decoded.batch
                if not len(decoded.batch) and rejected.total() > _ENOUGH_REJECTS:
                    return
                deadline = time.monotonic() + _PATIENCE_SECONDS
            health = reader.health()
            if health.state == "ok" and reader.lag() == 0:
                return
            if health.state in ("missing", "fault") or time.monotonic() > deadline:
                raise UserError(health.message or f"topic {topic!r} delivers nothing")


def _fields(found: "Survey") -> str:
    notes = {
        **dict.fromkeys(found.likely_ids, "likely id"),
        **dict.fromkeys(found.likely_timestamps, "likely timestamp"),
        **dict.fromkeys(found.likely_leaks, "LIKELY LEAK"),
    }
    rows = [
        [
            field.name,
            field.kind,
            percent(field.missing),
            f"{field.distinct:,}",
            notes.get(field.name, ""),
        ]
        for field in found.fields
    ]
    heading = ["field", "kind", "missing", "distinct", ""]
    return f"{found.rows:,} rows read\n\n{table([heading, *rows], left=(0, 1, 4))}"


def _labels(found: "Survey", field: str) -> str:
    if not found.labels:
        candidates = listed(found.likely_labels()) or "the field that holds the class"
        return f"No row has a label in {field!r}. Give --label {candidates}."
    counts = list(found.labels.items())[:_LABELS_SHOWN]
    counts += [("(no label)", found.unlabelled)] if found.unlabelled else []
    rows = [[key, f"{count:,}", percent(count / found.rows)] for key, count in counts]
    text = table([[field, "rows", "share"], *rows])
    if len(found.labels) > _LABELS_SHOWN:
        text += f"\nand {len(found.labels) - _LABELS_SHOWN:,} more labels"
    if len(found.labels) > MAX_CLASSES:
        text += f": past {MAX_CLASSES} classes, so --label probably names the wrong field"
    return text


def _cautions(found: "Survey", rejected: Counter[str]) -> str:
    lines = [f"Likely leak {name!r}: {reason}." for name, reason in found.leak_reasons.items()]
    lines += [f"The labels {listed(group)} look alike." for group in lookalikes(found.labels)[:5]]
    lines += [f"Rejected {count:,}: {reason}." for reason, count in rejected.most_common(5)]
    return "\n".join(map(printable, lines))


def _serve_command(found: "Survey", schema: Schema, address: LogAddress, topic: str | None) -> str:
    suspects = {*found.likely_ids, *found.likely_timestamps, *found.likely_leaks}
    # A glob stands in for what would split the list or steer the terminal.
    unwanted = {re.sub(r"[^\w .@-]", "?", name) for name in suspects - {schema.id_field}}
    options = [
        ("--kafka", address.kafka),
        ("--topic", topic),
        *(("--kafka-option", shown(*option)) for option in address.options.items()),
        ("--label", schema.label if found.labels else "FIELD"),
        ("--id-field", schema.id_field != Schema().id_field and schema.id_field),
        ("--ignore", ",".join(sorted({*schema.ignore, *unwanted}))),
        ("--features", ",".join(schema.features)),
        ("--categorical", ",".join(schema.categorical)),
        *(("--where", f"{name}={value}") for name, value in schema.where),
    ]
    words = [word for name, value in options if value for word in (name, str(value))]
    return printable(shlex.join(["paretostream", "serve", *words]))
