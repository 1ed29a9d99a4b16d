"""A real `paretostream serve` on a free port. With the `serve` fixture:

service = serve("--seed", "1")      # on a state directory of the test's own
service.learn(records)
status = service.wait_for_rows(len(records))
"""

import json
import os
import random
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest

from tests.support.kafka import wait_until

# Long enough for the kernels to compile on a busy machine.
PATIENCE_SECONDS = 240


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def json_lines(records):
    """Bytes among the records are passed as they are."""
    return b"\n".join(r if isinstance(r, bytes) else json.dumps(r).encode() for r in records)


def easy_records(count, seed=0, label="class"):
    """A tenth are `rare`, and `x` tells them from the `common` ones."""
    generator = random.Random(seed)
    records = []
    for _ in range(count):
        rare = generator.random() < 0.1
        records.append(
            {
                "x": round(generator.gauss(3 if rare else -3, 1), 3),
                "y": round(generator.random(), 3),
                "kind": generator.choice("abc"),
                label: "rare" if rare else "common",
            }
        )
    return records


class Service:
    """Starts at once. `wait_live` waits for the port."""

    def __init__(
        self,
        arguments,
        log_path,
        *,
        command="serve",
        program=(sys.executable, "-m", "paretostream"),
        env=None,
        token=None,
        **popen,
    ):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=60, verify=False)
        self._log_path = Path(log_path)
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [*program, command, "--port", str(self.port), *map(str, arguments)],
                stdout=log,
                stderr=log,
                env=os.environ | (env or {}),
                start_new_session=True,
                **popen,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def log(self):
        return self._log_path.read_text()

    def wait_live(self):
        def live():
            assert self.process.poll() is None, self.log()
            with suppress(httpx.TransportError):
                return self.http.get("/health/live")

        wait_until(live, PATIENCE_SECONDS)
        return self

    def status(self):
        return self.http.get("/status").raise_for_status().json()

    def wait_for(self, condition, seconds=PATIENCE_SECONDS):
        """The first status that meets the condition."""
        try:
            return wait_until(lambda: condition(status := self.status()) and status, seconds)
        except AssertionError:
            raise AssertionError(f"{self.status()}\n{self.log()}") from None

    def wait_for_rows(self, rows):
        """The status once at least that many rows are learned and nothing more waits."""
        return self.wait_for(
            lambda s: s["rows_learned"] >= rows and not s["lag"] and s["state"] != "starting"
        )

    def learn(self, records, route="/learn"):
        headers = {"Content-Type": "application/x-ndjson"}
        response = self.http.post(route, content=json_lines(records), headers=headers)
        assert response.status_code == 202, response.text

    def trainer_pid(self):
        """The child process, if there is one now."""
        found = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return int(found.stdout) if found.stdout else None

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """SIGKILL to both processes."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def refusal(self):
        """For a service started with `wait=False`: its last line, once it has failed."""
        assert self.process.wait(PATIENCE_SECONDS) != 0
        assert "Traceback" not in self.log()
        return self.log().splitlines()[-1]


@pytest.fixture
def serve(tmp_path):
    """Starts services, all on `tmp_path / "state"` unless told otherwise, and ends them after."""
    services = []
    with ExitStack() as stack:

        def start(*arguments, state="state", wait=True, **options):
            log_path = tmp_path / f"service-{len(services)}.log"
            arguments = ["--state-dir", tmp_path / state, *arguments]
            services.append(stack.enter_context(Service(arguments, log_path, **options)))
            return services[-1].wait_live() if wait else services[-1]

        yield start
