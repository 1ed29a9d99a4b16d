"""Keeps the suite repeatable and away from the files and settings of whoever runs it."""

import os
from pathlib import Path

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.support.kafka", "tests.support.service"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SUITE_VARIABLES = ("PARETOSTREAM_KERNEL_CACHE", "PARETOSTREAM_TEST_")

# Fixed before any home is replaced, so that every test and child process finds compiled kernels.
os.environ.setdefault("PARETOSTREAM_KERNEL_CACHE", platformdirs.user_cache_dir("paretostream"))

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def _move_user_folders(patch, home):
    for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
        patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Covers the fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("PARETOSTREAM_") and not name.startswith(SUITE_VARIABLES):
                patch.delenv(name)
        _move_user_folders(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def _isolated_test(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        _move_user_folders(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"no data sets at {SHARED_DATA}")
    return SHARED_DATA
