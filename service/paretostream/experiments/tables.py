"""Results as CSV and as Markdown."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Key = TypeVar("Key")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)


def section(title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A titled table, or nothing if it has no rows."""
    lines = [header, ["---"] * len(header), *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"## {title}\n\n{note}\n\n{table}\n\n" if rows else ""


def quartiles(values: Sequence[float], form: str = ".1f") -> str:
    """`median (first–third quartile)`."""
    first, median, third = np.percentile(values, [25, 50, 75])
    return f"{median:{form}} ({first:{form}}–{third:{form}})"


def write_report(out: Path, title: str, scale: float, body: str, figures: Sequence[str]) -> str:
    """Write report.md, and return its text without the pictures."""
    caveat = f"Each run is {scale} times as long as in the paper.\n\n" if scale != 1 else ""
    text = f"# {title}\n\n{caveat}{body}"
    pictures = "".join(f"![{name}]({name}.png)\n\n" for name in figures)
    (out / "report.md").write_text(f"{text}## Figures\n\n{pictures}", encoding="utf-8")
    return text
