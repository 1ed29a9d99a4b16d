"""The counterparts of Figures 1-9, and Table 8 as a picture."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure

from paretostream.experiments.figures import BLUE, ORANGE, boxes, panels
from paretostream.experiments.subsets.protocol import Result
from paretostream.experiments.tables import grouped

Measure = Callable[[Result], float]


def _accuracy(label: str) -> Measure:
    return lambda run: run.test.accuracy_by_label[label]


KDD99_FIGURES: dict[str, tuple[str, str, Measure]] = {
    "figure-1": ("training time", "CPU seconds", lambda run: run.seconds),
    "figure-2": ("detection rate", "%", lambda run: run.test.detection_rate),
    "figure-3": ("false positive rate", "%", lambda run: run.test.false_positive_rate),
    "figure-4": ("length with introns", "instructions", lambda run: run.length),
    "figure-5": ("length without introns", "instructions", lambda run: run.effective_length),
    "figure-6": ("Probe attacks detected", "%", _accuracy("probe")),
    "figure-7": ("denial of service attacks detected", "%", _accuracy("dos")),
    "figure-8": ("user to root attacks detected", "%", _accuracy("u2r")),
    "figure-9": ("remote to local attacks detected", "%", _accuracy("r2l")),
}


def draw(results: Sequence[Result]) -> dict[str, Figure]:
    runs, drawn = grouped(results, lambda run: run.trial.dataset), {}
    if "kdd99" in runs:
        for name, (title, unit, measure) in KDD99_FIGURES.items():
            drawn[name] = _by_sampler(f"KDD99: {title}", unit, runs["kdd99"], measure)
    if "adult" in runs:
        drawn["table-8"] = _by_sampler(
            "Adult: test error", "%", runs["adult"], lambda run: run.test.error
        )
    return drawn


def _by_sampler(title: str, unit: str, results: Sequence[Result], measure: Measure) -> Figure:
    groups = grouped(results, lambda run: f"{run.trial.sampling.upper()}\n{run.trial.block_size}")
    figure, (axes,) = panels(title, 1, width=len(groups))
    colours = [BLUE if runs[0].trial.sampling == "dss-dss" else ORANGE for runs in groups.values()]
    boxes(axes, {name: list(map(measure, runs)) for name, runs in groups.items()}, colours)
    axes.set(ylabel=unit, xlabel="sampler and block size")
    return figure
