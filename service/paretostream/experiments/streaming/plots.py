"""The counterparts of Figures 2-6."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paretostream.experiments.figures import BLUE, GREEN, GREY, ORANGE, boxes, panels
from paretostream.experiments.streaming.protocol import TRACED, Result
from paretostream.experiments.tables import grouped

AVERAGE_DR = "test average DR, %"
ARCHIVE_SIZE = "points in the archive"
ARCHIVE_ROOM = 100
"""|P| − P_gap: a Pareto front larger than this loses points."""


def draw(results: Sequence[Result]) -> dict[str, Figure]:
    clean = [run for run in results if not run.trial.noise_percent]
    traced = [run for run in clean if run.trial.configuration in TRACED]
    drawn = {"figure-2": _after_training(clean)}
    if traced:
        drawn["figure-3"] = _during_training("Average DR during training", traced, AVERAGE_DR)
        drawn["figure-4"] = _during_training("Archive size during training", traced, ARCHIVE_SIZE)
    if noisy := [run for run in results if run.trial.noise_percent]:
        drawn["figure-5"] = _with_noise([run for run in noisy if run.trial.noise_percent == 5])
        drawn["figure-6"] = _by_noise([r for r in traced if r.trial.dataset == "shuttle"] + noisy)
    return drawn


def _colour(configuration: str) -> str:
    return {"bat": GREY, "default": GREEN}.get(
        configuration, BLUE if configuration.endswith("P") else ORANGE
    )


def _after_training(results: Sequence[Result]) -> Figure:
    datasets = grouped(results, lambda run: run.trial.dataset)
    title = "After training: Pareto archiving (P) and uniform replacement (N)"
    figure, row = panels(title, len(datasets))
    for axes, (dataset, runs) in zip(row, datasets.items(), strict=True):
        groups = grouped(runs, lambda run: run.trial.configuration)
        rates = {name: [run.final.average_dr for run in own] for name, own in groups.items()}
        boxes(axes, rates, list(map(_colour, groups)))
        axes.set(title=dataset.title(), ylabel=AVERAGE_DR)
        axes.tick_params(axis="x", rotation=60)
    return figure


def _during_training(title: str, results: Sequence[Result], measure: str) -> Figure:
    datasets = grouped(results, lambda run: run.trial.dataset)
    figure, row = panels(f"{title} (bold: seed 0)", len(datasets))
    for axes, (dataset, runs) in zip(row, datasets.items(), strict=True):
        _traces(axes, runs, measure)
        axes.set(title=dataset.title())
    return figure


def _with_noise(runs: Sequence[Result]) -> Figure:
    figure, row = panels("Shuttle with 5% wrong labels (bold: seed 0)", 2)
    for axes, measure in zip(row, (AVERAGE_DR, ARCHIVE_SIZE), strict=True):
        _traces(axes, runs, measure)
    return figure


def _traces(axes: Axes, runs: Sequence[Result], measure: str) -> None:
    for run in runs:
        name, first = run.trial.configuration, run.trial.seed == 0
        axes.plot(
            [sample.stream_percent for sample in run.trace],
            [s.average_dr if measure == AVERAGE_DR else s.archive_size for s in run.trace],
            color=_colour(name),
            alpha=1 if first else 0.2,
            linewidth=1.3 if first else 0.8,
            label=name if first else None,
        )
    if measure == ARCHIVE_SIZE:
        axes.axhline(ARCHIVE_ROOM, color=GREY, linestyle="--", label="room in w05P's archive")
        axes.set_ylim(bottom=0)
    axes.set(xlabel="share of the stream, %", ylabel=measure, xlim=(0, 100))
    axes.legend(fontsize="small")


def _by_noise(results: Sequence[Result]) -> Figure:
    configurations = grouped(results, lambda run: run.trial.configuration)
    figure, row = panels("Shuttle after training with wrong labels", len(configurations))
    for axes, (name, runs) in zip(row, configurations.items(), strict=True):
        groups = grouped(runs, lambda run: f"{run.trial.noise_percent}%")
        rates = {noise: [run.final.average_dr for run in own] for noise, own in groups.items()}
        boxes(axes, rates, [_colour(name)] * len(rates))
        axes.set(title=name, xlabel="wrong labels", ylabel=AVERAGE_DR, ylim=(0, 102))
    return figure
