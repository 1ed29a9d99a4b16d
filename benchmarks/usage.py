"""CPU time and peak memory: of one run of the command line, or of a running process."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child starts with its parent's peak, so a small process stands between.
_GO_BETWEEN = """
import json, resource, subprocess, sys
keep = subprocess.PIPE if "--json" in sys.argv else subprocess.DEVNULL
done = subprocess.run(sys.argv[1:], stdout=keep, stderr=subprocess.PIPE, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([used.ru_utime + used.ru_stime, peak, done.returncode, done.stdout, done.stderr]))
"""


class Usage(NamedTuple):
    seconds: float
    peak_mb: float
    status: int
    output: str | None
    """Kept only for a command with --json."""
    errors: str


def run(*arguments: object, check: bool = True) -> Usage:
    command = [sys.executable, "-m", "paretostream", *map(str, arguments)]
    report = subprocess.check_output([sys.executable, "-S", "-c", _GO_BETWEEN, *command])
    usage = Usage(*json.loads(report))
    if check and usage.status:
        raise RuntimeError(usage.errors)
    return usage


def peak_mb(pid: int | str = "self") -> float:
    """On Linux. Not getrusage, whose figure a new process inherits from its parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
