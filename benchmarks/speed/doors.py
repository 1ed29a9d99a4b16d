"""A door is a module in this folder that defines `measure`, which yields rows of the table."""

import importlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from benchmarks.speed.row import Row

PATIENCE_SECONDS = 15 * 60
DEFINES_MEASURE = re.compile(rb"^def measure\(\)", re.MULTILINE)
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def find_doors() -> list[str]:
    """Found by their text, so that running one door does not need every other's peers."""
    modules = Path(__file__).parent.glob("*.py")
    return sorted(path.stem for path in modules if DEFINES_MEASURE.search(path.read_bytes()))


def measure_apart(door: str) -> list[Row]:
    """Run a door in a new process, so that no other's imports, threads or memory count."""
    with tempfile.NamedTemporaryFile("r") as result:
        command = [sys.executable, "-m", "benchmarks.speed.doors", door, result.name]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            if status := process.wait(PATIENCE_SECONDS):
                raise subprocess.CalledProcessError(status, door)
        finally:
            # A server that a failed door left running would slow every later one.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        return [Row(*cells) for cells in json.load(result)]


def _measure(door: str) -> list[Row]:
    rows = []
    for row in importlib.import_module(f"benchmarks.speed.{door}").measure():
        print(f"{row.path}, {row.case}: {row.ratio:.2f}× {row.peer_name}", file=sys.stderr)
        rows.append(row)
    return [row._replace(peak_mb=row.peak_mb or _peak_mb()) for row in rows]


def _peak_mb() -> float:
    """The largest resident size of this process or of any child that has ended."""
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return max(resource.getrusage(who).ru_maxrss for who in whose) / MAXRSS_PER_MB


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_measure(sys.argv[1]), default=float))
