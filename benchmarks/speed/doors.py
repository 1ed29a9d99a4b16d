"""A door is a module in this folder that defines `measure`, which yields rows of the table."""

import importlib
import multiprocessing
import re
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.speed.row import Row

DEFINES_MEASURE = re.compile(rb"^def measure\(\)", re.MULTILINE)
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def find_doors() -> list[str]:
    """Found by their text, so that running one door does not need every other's peers."""
    modules = Path(__file__).parent.glob("*.py")
    return sorted(path.stem for path in modules if DEFINES_MEASURE.search(path.read_bytes()))


def measure_apart(door: str) -> list[Row]:
    """Run a door in a new process, so that no other's imports, threads or memory count."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, door).result()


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
