"""The servers that the HTTP benchmark loads, each in a process of its own on loopback."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import httpx
import msgspec
from fastapi import FastAPI, Request, Response

from benchmarks import usage
from tests.support.kafka import wait_until
from tests.support.service import free_port

PARETOSTREAM = (sys.executable, "-m", "paretostream")
# MLServer pins an older FastAPI than ours, so it gets an environment of its own.
MLSERVER_HOME = Path(__file__).resolve().parents[2] / ".tools" / "mlserver"
MLSERVER_PACKAGES = ("mlserver==1.7.1", "mlserver-sklearn==1.7.1", "httptools")
# Its fastest settings for a small model: no worker pool, no request log.
MLSERVER_SETTINGS = {"host": "127.0.0.1", "parallel_workers": 0, "debug": False}
START_SECONDS = 180

bare_app = FastAPI()


@bare_app.post("/predict")
async def parse_only(request: Request) -> Response:
    msgspec.json.decode(await request.body())
    return Response(b"{}", media_type="application/json")


class Server(NamedTuple):
    url: str
    pid: int

    def peak_mb(self) -> float:
        return usage.peak_mb(self.pid)


@contextmanager
def running(command: list, port: int, probe: str, cwd: Path | None = None) -> Iterator[Server]:
    def answers() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"{command} ended with status {process.returncode}")
        try:
            return httpx.get(url + probe, trust_env=False).is_success
        except httpx.TransportError:
            return False

    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, cwd=cwd) as process:
        try:
            wait_until(answers, START_SECONDS)
            yield Server(url, process.pid)
        finally:
            process.terminate()


def bare_route():
    port, app = free_port(), f"{__name__}:bare_app"
    quick = ["--log-level=critical", "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    return running([sys.executable, "-m", "uvicorn", app, "--port", port, *quick], port, "/docs")


def fixed_model(json_lines: str, folder: Path):
    rows, model, port = folder / "rows.jsonl", folder / "model.json", free_port()
    rows.write_text(json_lines)
    subprocess.run([*PARETOSTREAM, "train", rows, "--model", model], check=True, stdout=sys.stderr)
    command = [*PARETOSTREAM, "serve", "--model", model, "--port", port]
    return running(command, port, "/health/ready")


def trainer(folder: Path):
    """A generation for every row keeps the trainer busy for as long as it has a backlog."""
    port = free_port()
    options = ["--state-dir", folder / "state", "--port", port, "--increment", 1]
    return running([*PARETOSTREAM, "serve", *options], port, "/health/live")


@contextmanager
def mlserver(records: list[dict], labels: list[str], folder: Path) -> Iterator[tuple[str, dict]]:
    """Its address and a request. It is spared the text: the client sends one numeric tensor."""
    import joblib
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    table = pd.DataFrame(records).apply(lambda c: c if c.dtype == float else pd.factorize(c)[0])
    tree = DecisionTreeClassifier(max_depth=8, random_state=0)
    joblib.dump(tree.fit(table.to_numpy(), pd.factorize(pd.Series(labels))[0]), folder / "tree")
    ports = {f"{kind}_port": free_port() for kind in ("http", "grpc", "metrics")}
    runtime = {"implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "./tree"}}
    (folder / "settings.json").write_text(json.dumps(MLSERVER_SETTINGS | ports))
    (folder / "model-settings.json").write_text(json.dumps({"name": "tree", **runtime}))
    row = table.iloc[0].tolist()
    request = {"inputs": [{"name": "x", "shape": [1, len(row)], "datatype": "FP64", "data": row}]}
    command = [_installed_mlserver(), "start", folder]
    with running(command, ports["http_port"], "/v2/models/tree/ready", folder) as server:
        yield f"{server.url}/v2/models/tree/infer", request


def _installed_mlserver() -> Path:
    program = MLSERVER_HOME / "bin" / "mlserver"
    if not program.exists():
        uv, same_sklearn = (sys.executable, "-m", "uv"), f"scikit-learn=={version('scikit-learn')}"
        subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, MLSERVER_HOME], check=True)
        install = [*uv, "pip", "install", "-q", "-p", MLSERVER_HOME, *MLSERVER_PACKAGES]
        subprocess.run([*install, same_sklearn], check=True)
    return program
