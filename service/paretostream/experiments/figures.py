"""The look that all figures share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#e69f00", "#009e73", "#666666"


def panels(title: str, count: int, width: float = 4.6) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(max(6.4, width * count), 4.0), layout="constrained")
    figure.suptitle(title)
    row = list(figure.subplots(1, count, squeeze=False)[0])
    for axes in row:
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def boxes(axes: Axes, columns: Mapping[str, Sequence[float]], colours: Sequence[str]) -> None:
    """Quartile boxes, with every run as a dot."""
    drawn = axes.boxplot(
        list(columns.values()),
        tick_labels=list(columns),
        patch_artist=True,
        showfliers=False,
        widths=0.6,
        medianprops={"color": "black", "linewidth": 2},
    )
    for place, (values, colour) in enumerate(zip(columns.values(), colours, strict=True)):
        drawn["boxes"][place].set(facecolor=(colour, 0.35), edgecolor=colour)
        spread = [place + 0.8 + 0.4 * (run + 0.5) / len(values) for run in range(len(values))]
        axes.plot(spread, values, ".", color=colour, markersize=4)


def save(figures: Mapping[str, Figure], out: Path) -> list[str]:
    for name, figure in figures.items():
        figure.savefig(out / f"{name}.png", dpi=110)
    return list(figures)
