"""The product as a user gets it: installed outside the checkout, with no test dependency."""

import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.compose import ROOT, copy_as_the_image_does
from tests.support.service import Service
from tests.support.tools import require_tool

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pins(name):
    lines = (ROOT / "requirements" / f"{name}.txt").read_text().splitlines()
    return [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate()]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Holds the runtime pins alone, linked from the suite's own packages to need no network."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for installed in (distribution(pin.name) for pin in pins("runtime")):
        for entry in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / entry).exists():
                (packages / entry).symlink_to(installed.locate_file(entry))
    return folder


def git_url(folder):
    """A repository of the work tree as it is now, so that what git ignores is missing."""
    git = [require_tool("git"), f"--git-dir={folder}", "-c", "user.name=t", "-c", "user.email=t@t"]
    run(*git, "init", "--bare")
    run(*git, f"--work-tree={ROOT}", "add", "--all")
    run(*git, f"--work-tree={ROOT}", "commit", "--no-gpg-sign", "--no-verify", "--message=All")
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [copy_as_the_image_does, git_url], ids=["wheel", "git"])
def test_the_installed_demo_learns_and_serves(source, environment, tmp_path):
    build = ["wheel", "--no-index", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path]
    run(*PIP, *build, source(tmp_path / "source"))
    (wheel,) = tmp_path.glob("*.whl")
    pip = [*PIP, "--python", environment / "bin" / "python"]
    run(*pip, "uninstall", "--yes", "paretostream")
    run(*pip, "install", "--no-index", wheel)

    program = [environment / "bin" / "paretostream"]
    # Kernels are cached by where their source lies, so both cases share one compilation.
    cache = {"PARETOSTREAM_KERNEL_CACHE": str(environment / "cache")}
    with Service(
        [], tmp_path / "demo.log", command="demo", program=program, env=cache, cwd=tmp_path
    ) as demo:
        demo.wait_live().wait_for(lambda status: status["test_avg_dr"])
        field = demo.http.get("/model").json()["fields"][0]
        assert demo.http.post("/predict", json={field: 1}).json()["predictions"]
        assert "<title>" in demo.http.get("/").text
        assert demo.http.get("/docs").is_success
        assert demo.stop() == 0


def test_the_pins_satisfy_what_pyproject_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    runtime = project["project"]["dependencies"]
    extras = [
        line for extra in project["project"]["optional-dependencies"].values() for line in extra
    ]
    groups = project["dependency-groups"]
    asked = {
        "runtime": runtime,
        "test": runtime + extras + groups["test"],
        "benchmark": [line for line in groups["benchmark"] if isinstance(line, str)],
    }
    for name, lines in asked.items():
        pinned = {pin.name: next(iter(pin.specifier)).version for pin in pins(name)}
        for wanted in map(Requirement, lines):
            assert wanted.name in pinned, "run `make lock`"
            assert pinned[wanted.name] in wanted.specifier, "run `make lock`"
