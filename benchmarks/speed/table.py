"""The speed table as Markdown, between two markers in a page."""

import os
import platform
import re
from pathlib import Path

from benchmarks.speed.row import Row

START, END = "<!-- speed table -->", "<!-- end of speed table -->"
HEADER = (
    "| Door | Path | Case | Ours | Peer | Ratio | Target | Peak MB |\n"
    "|---|---|---|--:|---|--:|---|--:|"
)


def with_rows(page: str, door: str, rows: list[Row]) -> str:
    """The page with this door's rows in place of its old ones. Other doors keep theirs."""
    before, rest = page.split(START)
    old, after = rest.split(END)
    kept = [line for line in old.splitlines() if re.match(rf"\| `(?!{door}`)", line)]
    lines = sorted(kept + [_line(door, row) for row in rows], key=lambda line: line.split("`")[1])
    table = "\n".join([HEADER, *lines])
    return f"{before}{START}\n{table}\n\nMeasured on {machine()}.\n{END}{after}"


def _line(door: str, row: Row) -> str:
    verdict = "met" if row.ratio >= row.target_ratio else "**missed**"
    cells = (
        f"`{door}`",
        row.path,
        row.case,
        f"{_rate(row.ours)} {row.unit}",
        f"{_rate(row.peer)}, {row.peer_name}",
        f"{row.ratio:,.2f}×",
        f"{row.target_ratio:.3g}×, {verdict}",
        f"{row.peak_mb:,.0f}",
    )
    return f"| {' | '.join(cells)} |"


def _rate(value: float) -> str:
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if rounded >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else []
    processor = names[0] if names else platform.machine()
    cores = len(os.sched_getaffinity(0)) if names else os.cpu_count()
    return f"{cores} cores of {processor}, {platform.system()}, Python {platform.python_version()}"
