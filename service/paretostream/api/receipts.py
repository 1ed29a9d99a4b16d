"""What a client that sends rows is told. The trainer reads them later, and cannot answer."""

from msgspec import Struct

from paretostream.api.slices import read_records
from paretostream.errors import UserError
from paretostream.records.decode import from_records
from paretostream.records.flatten import flatten
from paretostream.records.messages import Parsed, Record
from paretostream.records.schema import Schema
from paretostream.trainer.reporting.report import Report

LABELS_CHECKED = 100


class Receipt(Struct, omit_defaults=True):
    """What is now durable. The trainer counts the records that it rejects in /status."""

    records: int
    unreadable_lines: int
    warning: str | None = None


def receipt_for(body: bytes, report: Report, *, labelled: bool) -> Receipt:
    """A missing label is no refusal: a restart with another --label must find these rows."""
    parsed = read_records(body)
    if parsed.records and all(map(_past_a_limit, parsed.records)):
        raise UserError(_past_a_limit(parsed.records[0]))
    warning = report.message or _first_fault(parsed, report, labelled)
    return Receipt(len(parsed.records), len(parsed.rejects), warning)


def _first_fault(parsed: Parsed, report: Report, labelled: bool) -> str | None:
    roles = {name: report.settings[name] for name in ("label", "where") if name in report.settings}
    first = from_records(
        parsed.records[:LABELS_CHECKED], Schema(**roles), labelled=labelled, only=()
    )
    faults = [(reject.line, reject.reason) for reject in parsed.rejects[:1]]
    faults += [(parsed.lines[reject.message], reject.reason) for reject in first.rejects]
    return "record {} will be rejected: {}".format(*min(faults)) if faults else None


def _past_a_limit(record: Record) -> str:
    try:
        flatten(record)
    except ValueError as error:
        return str(error)
    return ""
