"""POST /predict under wrk, beside a FastAPI route that only parses the body, and beside MLServer.

Every server is one process on uvloop and httptools. Ours and the peer take turns, and each keeps
its best round. A p99 is the median of several rounds, since one stall of the machine moves it.
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from benchmarks.speed import http_servers as servers
from benchmarks.speed.row import Row
from tests.support.kafka import wait_until

ROUNDS, LATENCY_ROUNDS = 2, 5
TRAINING_ROWS = 5000
# A second holds too few large requests to count them.
SECONDS_BY_BATCH_ROWS = {100: 1, 10_000: 2}
BACKLOG_BODIES = 40
MICROSECONDS = {"us": 1, "ms": 1e3, "s": 1e6}


class Shape(NamedTuple):
    numbers: int
    texts: int
    classes: int

    def __str__(self) -> str:
        return f"{self.numbers} numbers, {self.texts} texts, {self.classes} classes"


NARROW, WIDE = Shape(9, 0, 7), Shape(15, 25, 2)


class Load(NamedTuple):
    requests_per_second: float
    p99_microseconds: float


def generate(shape: Shape, rows: int) -> tuple[list[dict], list[str]]:
    """Records whose class depends a little on every field, so that the model reads many."""
    generator = np.random.default_rng(0)
    labels = generator.integers(shape.classes, size=rows)
    centres = generator.normal(size=(shape.classes, shape.numbers + shape.texts)) / 2
    values = (centres[labels] + generator.normal(size=(rows, centres.shape[1]))).round(3)
    records = [
        {f"f{at}": v if at < shape.numbers else f"kind {round(2 * v)}" for at, v in enumerate(row)}
        for row in values.tolist()
    ]
    return records, [f"class {label}" for label in labels]


def json_lines(records: list[dict], labels: list[str]) -> str:
    pairs = zip(records, labels, strict=True)
    return "\n".join(json.dumps(record | {"class": label}) for record, label in pairs)


def wrk(url: str, body: object, connections: int, seconds: int = 1) -> Load:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write('wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n')
        script.write(f"wrk.body = [==[{json.dumps(body)}]==]\n")
        script.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "-s", script.name]
        report = subprocess.check_output(["wrk", *options, url], text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    p99, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    rate = re.search(r"Requests/sec:\s+([\d.]+)", report)[1]
    return Load(float(rate), float(p99) * MICROSECONDS[unit])


def best_rates(
    targets: list[tuple[str, object]], connections: int, seconds: int = 1
) -> list[float]:
    for url, body in targets:
        httpx.post(url, json=body, timeout=60, trust_env=False).raise_for_status()
    rounds = [[wrk(*target, connections, seconds)[0] for target in targets] for _ in range(ROUNDS)]
    return np.max(rounds, axis=0).tolist()


def against_peers(shape: Shape, bare: str, folder: Path) -> Iterator[Row]:
    records, labels = generate(shape, max(SECONDS_BY_BATCH_ROWS))
    training = records[:TRAINING_ROWS], labels[:TRAINING_ROWS]
    with servers.fixed_model(json_lines(*training), folder) as server:
        ours = f"{server.url}/predict"
        with servers.mlserver(*training, folder) as (peer, tensors):
            for connections in (1, 16):
                case = f"{shape}; {connections} connection{'s' * (connections > 1)}"
                targets = [(ours, records[0]), (bare, records[0]), (peer, tensors)]
                rate, *peers = best_rates(targets, connections)
                head, peak = ("/predict, one record", case, rate), server.peak_mb()
                yield Row(*head, peers[0], "bare FastAPI route", "requests/s", 0.8, peak)
                yield Row(*head, peers[1], "MLServer, decision tree", "requests/s", 2, peak)
        for rows, seconds in SECONDS_BY_BATCH_ROWS.items():
            targets = [(ours, records[:rows]), (bare, records[:rows])]
            rates = best_rates(targets, connections=2, seconds=seconds)
            head = "Batch /predict", f"{shape}; {rows:,} records", *(rows * r for r in rates)
            yield Row(*head, "bare FastAPI route", "rows/s", 0.5, server.peak_mb())


def while_training(folder: Path) -> Row:
    """As rates, p99 within twice the idle figure is a ratio of at least a half."""
    records, labels = generate(NARROW, TRAINING_ROWS)
    body = json_lines(records, labels)
    with servers.trainer(folder) as server, httpx.Client(base_url=server.url) as client:

        def status() -> dict:
            return client.get("/status").json()

        def p99() -> float:
            rounds = [wrk(f"{server.url}/predict", records[0], 1) for _ in range(LATENCY_ROUNDS)]
            return float(np.median([load.p99_microseconds for load in rounds]))

        client.post("/learn", content=body).raise_for_status()
        wait_until(lambda: status()["rows_learned"] == TRAINING_ROWS, servers.START_SECONDS)
        idle = p99()
        for _ in range(BACKLOG_BODIES):
            client.post("/learn", content=body).raise_for_status()
        busy = p99()
        if not TRAINING_ROWS < status()["rows_learned"] < BACKLOG_BODIES * TRAINING_ROWS:
            raise RuntimeError("the trainer was not at work throughout")
        case = f"p99 of {busy:.0f} µs, and {idle:.0f} µs when idle"
        rates = 1e6 / busy, 1e6 / idle
        return Row(
            "/predict while training", case, *rates, "idle", "1/p99 s", 0.5, server.peak_mb()
        )


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        with servers.bare_route() as bare:
            for shape in (NARROW, WIDE):
                yield from against_peers(shape, f"{bare.url}/predict", Path(name))
        yield while_training(Path(name))
