"""Programs that some tests drive and that pip cannot install."""

import os
import shutil

import pytest


def require_tool(*names):
    """The path of the first of these on PATH. Without one the test skips, but in CI it fails."""
    for name in names:
        if path := shutil.which(name):
            return path
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{names[0]} is not on PATH")
