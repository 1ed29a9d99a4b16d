"""The compose stack without Docker: what the file declares, run as processes on loopback.

Only what a container would provide is replaced: mounts, host names, ports and the broker.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import yaml
from dockerfile_parse import DockerfileParser

from tests.support.kafka import wait_until
from tests.support.service import PATIENCE_SECONDS, free_port
from tests.support.tools import require_tool

ROOT = Path(__file__).resolve().parents[2]
IMAGE = DockerfileParser(str(ROOT / "Dockerfile"))


def resolve(*profiles, **choices):
    """The services, as Compose reads them with these PARETOSTREAM_ variables."""
    command = [require_tool("docker-compose"), "--env-file", os.devnull]
    command += [f"--profile={profile}" for profile in profiles]
    variables = {f"PARETOSTREAM_{name.upper()}": value for name, value in choices.items()}
    done = subprocess.run(
        [*command, "config", "--format", "json"],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def copy_as_the_image_does(folder):
    """Follow the Dockerfile's COPY lines."""
    for line in IMAGE.structure:
        if line["instruction"] == "COPY":
            *sources, target = line["value"].split()
            (folder / target).mkdir(parents=True, exist_ok=True)
            for source in sources:
                if (ROOT / source).is_dir():
                    shutil.copytree(ROOT / source, folder / target, dirs_exist_ok=True)
                else:
                    shutil.copy(ROOT / source, folder / target)
    return folder


def behind_mounts(service, path, volumes=None):
    """Where a container's path lies outside it, or None if it is not on a mount."""
    for mount in service.get("volumes", []):
        if Path(path).is_relative_to(mount["target"]):
            source = Path(mount["source"]) if mount["type"] == "bind" else volumes / mount["source"]
            return source / Path(path).relative_to(mount["target"])
    return None


class Stack(ExitStack):
    def __init__(self, services, broker, folder):
        super().__init__()
        self.services, self._broker, self._folder = services, broker, folder
        self.ports = {name: free_port() for name in services}
        self._app = copy_as_the_image_does(folder / "app")

    def start(self, name):
        service = self.services[name]
        entrypoint = service["entrypoint"] or ["python", "-m", *self._image_entrypoint()]
        return self._spawn(name, [*entrypoint, *(service["command"] or [])])

    def run(self, name):
        assert self.start(name).wait(PATIENCE_SECONDS) == 0, self.logs()

    def healthy(self, name):
        kind, *command = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        return self._spawn(name, command).wait(PATIENCE_SECONDS) == 0

    def start_prometheus(self):
        """With the stack's configuration, but every job's target at its port on loopback."""
        path = self.path("prometheus", "/etc/prometheus/prometheus.yml")
        config = yaml.safe_load(path.read_text())
        config["rule_files"] = [str(path.parent / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            token = job["authorization"]["credentials_file"]
            job["authorization"]["credentials_file"] = str(self.path("prometheus", token))
            host, port = _take_target(job)
            assert port == self.services[host]["environment"]["PARETOSTREAM_PORT"]
            job["static_configs"] = [{"targets": [f"127.0.0.1:{self.ports[host]}"]}]
        local = self._folder / "prometheus.yml"
        local.write_text(yaml.safe_dump(config))
        self._popen(
            "prometheus",
            [
                require_tool("prometheus"),
                f"--config.file={local}",
                f"--storage.tsdb.path={self.path('prometheus', '/prometheus')}",
                f"--web.listen-address=127.0.0.1:{self.ports['prometheus']}",
            ],
        )

    def client(self, name, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = f"http://127.0.0.1:{self.ports[name]}"
        return self.enter_context(httpx.Client(base_url=url, headers=headers, timeout=60))

    def wait_until(self, condition):
        """Servers that are not listening yet count as a no."""

        def attempt():
            with suppress(httpx.TransportError):
                return condition()

        try:
            return wait_until(attempt, PATIENCE_SECONDS)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.logs()}") from None

    def path(self, name, inside):
        if inside.startswith("/app/"):
            return self._app / inside.removeprefix("/app/")
        outside = behind_mounts(self.services[name], inside, self._folder)
        assert outside, f"{name} uses {inside}, which is on none of its volumes"
        outside.parent.mkdir(parents=True, exist_ok=True)
        return outside

    def logs(self):
        return "\n".join(f"{log.name}:\n{log.read_text()}" for log in self._folder.glob("*.log"))

    def _image_entrypoint(self):
        (line,) = (line for line in IMAGE.structure if line["instruction"] == "ENTRYPOINT")
        return json.loads(line["value"])

    def _spawn(self, name, command):
        assert command[0] == "python"
        declared = self.services[name].get("environment", {})
        variables = {key: self._local(name, value) for key, value in declared.items()}
        # The mock broker answers only old versions of the protocol.
        variables["PARETOSTREAM_KAFKA_OPTION"] = "api_version=2.3"
        arguments = [self._local(name, argument) for argument in command[1:]]
        return self._popen(name, [sys.executable, *arguments], os.environ | variables)

    def _local(self, name, text):
        if text.startswith("/"):
            return str(self.path(name, text))
        broker = self.services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
        places = {broker.removeprefix("PLAINTEXT://"): self._broker, "0.0.0.0": "127.0.0.1"}
        return places.get(text) or re.sub(r"\b8000\b", str(self.ports[name]), text)

    def _popen(self, name, command, env=None):
        with (self._folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                command, cwd=self._folder, env=env, stdout=log, stderr=log, start_new_session=True
            )
        self.callback(_kill, process)
        return process


def _take_target(job):
    """Remove a scrape job's one target, and give its host and port."""
    if "dns_sd_configs" in job:
        (found,) = job.pop("dns_sd_configs")
        return found["names"][0].removesuffix("."), str(found["port"])
    return job.pop("static_configs")[0]["targets"][0].split(":")


def _kill(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
