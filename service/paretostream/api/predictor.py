"""Classifies records for every route that predicts, and notices the fields that they lack."""

from http import HTTPStatus
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException

from paretostream.api.responses import RETRY_SOON
from paretostream.errors import UserError
from paretostream.model.answers import questions
from paretostream.records.batch import Batch
from paretostream.records.cells import MISSING_BITS, bits_of
from paretostream.records.messages import Parsed, Record
from paretostream.serving.source import ChampionSource

if TYPE_CHECKING:
    from paretostream.model.model import Model

LACKING_AFTER_ROWS = 20
WAITING_FOR = {
    "starting": "the trainer is starting, which takes up to a minute the first time",
    "following": "the trainer has not published one",
    "idle": "one appears once rows of two classes have been learned",
}


class Predictor:
    def __init__(self, source: ChampionSource) -> None:
        self._source = source
        self._rows_without: dict[str, int] = {}
        self.rows = 0

    def champion(self) -> "Model":
        model = self._source.model
        if model is None:
            report = self._source.report
            cause = report.message or WAITING_FOR.get(report.state, WAITING_FOR["idle"])
            raise HTTPException(
                HTTPStatus.SERVICE_UNAVAILABLE, f"no model yet: {cause}", RETRY_SOON
            )
        return model

    def read(self, model: "Model", parsed: Parsed) -> Batch:
        """One row for each record. Answers go by position, so one bad record fails them all."""
        decoded = questions.read(model, parsed)
        if decoded.rejects:
            raise UserError(f"record {decoded.rejects[0].line}: {decoded.rejects[0].reason}")
        if unknown := questions.unknown_rows(model, parsed.records):
            raise UserError(f"record {parsed.lines[unknown[0]]}: {questions.unknown_reason(model)}")
        if parsed.records:
            self.rows += len(parsed.records)
            self._note_lacking(model.fields, parsed.records[0], decoded.batch)
        return decoded.batch

    def lacking_fields(self) -> list[str]:
        """Those that the champion reads, and that none of the latest records had a value for."""
        model, rows = self._source.model, self._rows_without
        fields = model.fields if model else ()
        return [name for name in fields if rows.get(name, 0) >= LACKING_AFTER_ROWS]

    def _note_lacking(self, fields: tuple[str, ...], first: Record, batch: Batch) -> None:
        if None not in map(first.get, fields):
            self._rows_without = {}
            return
        valued = (bits_of(batch.cells) != MISSING_BITS).any(axis=1).tolist()
        lacking = set(fields).difference(n for n, v in zip(batch.fields, valued, strict=True) if v)
        self._rows_without = {n: self._rows_without.get(n, 0) + len(batch) for n in lacking}
