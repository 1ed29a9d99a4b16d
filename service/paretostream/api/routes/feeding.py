"""The routes that write to the embedded log."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from paretostream.api import openapi
from paretostream.api.bodies import Bodies
from paretostream.api.receipts import Receipt, receipt_for
from paretostream.api.responses import json_response
from paretostream.log.address import EMBEDDED_LABEL_TOPIC, EMBEDDED_TOPIC, held_out_topic
from paretostream.log.base import Mark, Writer
from paretostream.records.messages import Record
from paretostream.serving.source import ChampionSource

TEST_TOPIC = held_out_topic(EMBEDDED_TOPIC)
LABELLED_RECORD = openapi.SHUTTLE_RECORD | {"class": 4}
ReplayHeader = Annotated[
    str | None,
    Header(
        alias="Paretostream-Replay",
        description="`NAME:START:STOP`: the body holds these rows of a replay that can be resumed.",
    ),
]


class Feeder:
    def __init__(self, source: ChampionSource, writer: Writer | None, bodies: Bodies) -> None:
        self._source = source
        self._writer = writer
        self._bodies = bodies

    @property
    def writer(self) -> Writer:
        if self._writer is None:
            raise HTTPException(
                HTTPStatus.CONFLICT,
                "this service has no embedded log: it reads Kafka or serves a given model",
            )
        return self._writer

    async def store(self, request: Request, topic: str, replay: str | None = None) -> Response:
        """The body goes in as it came, so that the trainer sees and counts each bad line."""
        writer, mark = self.writer, None if replay is None else Mark.parse(replay)
        report = self._source.report
        if topic == EMBEDDED_LABEL_TOPIC and report.join is None:
            raise HTTPException(
                HTTPStatus.CONFLICT, "start serve with --label-id-field FIELD to join late labels"
            )

        label_comes_later = topic == EMBEDDED_TOPIC and report.join is not None

        def write(body: bytes) -> Receipt:
            receipt = receipt_for(body, report, labelled=not label_comes_later)
            if mark:
                writer.append(topic, body, mark)
            elif receipt.records:
                writer.send(topic, [body])
            writer.flush()
            return receipt

        receipt = await self._bodies.process(request, write, slow=True)
        return json_response(receipt, HTTPStatus.ACCEPTED)


def router(feeder: Feeder) -> APIRouter:
    routes = APIRouter(tags=["Feeding the embedded log"])

    @routes.post("/learn", **_description(LABELLED_RECORD))
    async def learn(request: Request, replay: ReplayHeader = None) -> Response:
        """Add training rows. The answer comes once they are durable."""
        return await feeder.store(request, EMBEDDED_TOPIC, replay)

    @routes.post("/test", **_description(LABELLED_RECORD))
    async def test(request: Request, replay: ReplayHeader = None) -> Response:
        """Add held-out rows, which are scored and never learned."""
        return await feeder.store(request, TEST_TOPIC, replay)

    @routes.post("/labels", **_description({"id": "tx-1041", "class": "fraud"}))
    async def labels(request: Request) -> Response:
        """Add late labels, which are joined by id to the events sent to /learn."""
        return await feeder.store(request, EMBEDDED_LABEL_TOPIC)

    @routes.get("/replays/{replay}", responses=openapi.refusals(409, 422, 503))
    async def replay_progress(replay: str) -> dict[str, int]:
        """How many rows of a replay have arrived, so that `produce` sends none twice."""
        return {
            route: await run_in_threadpool(feeder.writer.progress, topic, replay)
            for route, topic in (("learn", EMBEDDED_TOPIC), ("test", TEST_TOPIC))
        }

    return routes


def _description(example: Record) -> dict[str, Any]:
    accepted = openapi.content(Receipt, {"records": 1, "unreadable_lines": 0})
    return {
        "status_code": HTTPStatus.ACCEPTED,
        "responses": {202: accepted} | openapi.refusals(400, 409, 413, 422, 429, 503),
        "openapi_extra": openapi.records_body(example),
    }
