"""The tables behind Figures 2-6, and the significance tests of section 4.5."""

from collections.abc import Callable, Sequence
from statistics import median

from msgspec.structs import asdict
from scipy.stats import ranksums

from paretostream.experiments import figures
from paretostream.experiments.plan import Plan
from paretostream.experiments.runner import Study, run_study
from paretostream.experiments.streaming import plots
from paretostream.experiments.streaming.protocol import TRACED, Result, perform, prepare, trials
from paretostream.experiments.tables import grouped, quartiles, section, write_csv, write_report

SIGNIFICANCE = 0.005
ACCESSES = ("ag", "w01", "w05", "w10")


def reproduce(plan: Plan) -> str:
    """Run what is missing, write the CSV files, figures and report, and return the report."""
    results = run_study(Study(Result, perform, prepare), trials(plan), plan)
    finals = [asdict(run.trial) | asdict(run.final) | {"seconds": run.seconds} for run in results]
    write_csv(plan.out / "runs.csv", finals)
    samples = [asdict(run.trial) | asdict(sample) for run in results for sample in run.trace]
    write_csv(plan.out / "traces.csv", samples)
    clean = [run for run in results if not run.trial.noise_percent]
    body = (
        _by_configuration("Test average DR (Figure 2)", clean, lambda run: run.final.average_dr)
        + _significance(clean)
        + _dynamics([run for run in results if run.trial.configuration in TRACED])
        + _by_configuration("CPU seconds a run", clean, lambda run: run.seconds)
    )
    names = figures.save(plots.draw(results), plan.out)
    return write_report(plan.out, "Pareto archiving on streams", plan.scale, body, names)


def _by_configuration(title: str, runs: Sequence[Result], value: Callable[[Result], float]) -> str:
    rows = []
    for name, own in grouped(runs, lambda run: run.trial.configuration).items():
        cells = grouped(own, lambda run: run.trial.dataset).values()
        rows.append([name, *(quartiles(list(map(value, cell))) for cell in cells)])
    datasets = dict.fromkeys(run.trial.dataset.title() for run in runs)
    note = f"Median (first–third quartile) of {len({run.trial.seed for run in runs})} runs."
    return section(title, note, ["Configuration", *datasets], rows)


def _significance(runs: Sequence[Result]) -> str:
    groups = grouped(runs, lambda run: (run.trial.dataset, run.trial.configuration))
    rates = {key: [run.final.average_dr for run in own] for key, own in groups.items()}
    rows = [
        [dataset.title(), f"{access}P, {access}N", *_compare(pareto, uniform)]
        for dataset in dict.fromkeys(run.trial.dataset for run in runs)
        for access in ACCESSES
        if (pareto := rates.get((dataset, f"{access}P")))
        and (uniform := rates.get((dataset, f"{access}N")))
    ]
    return section(
        "With and without Pareto archiving",
        f"Two-sided Wilcoxon rank-sum test, at the paper's p < {SIGNIFICANCE}.",
        ["Data set", "Pair", "Difference of medians", "p", "Better"],
        rows,
    )


def _compare(pareto: Sequence[float], uniform: Sequence[float]) -> list[str]:
    statistic, p = ranksums(pareto, uniform)
    better = "neither" if p >= SIGNIFICANCE else "Pareto" if statistic > 0 else "uniform"
    return [f"{median(pareto) - median(uniform):+.1f}", f"{p:.2g}", better]


def _dynamics(runs: Sequence[Result]) -> str:
    groups = grouped(
        runs, lambda r: (r.trial.configuration, r.trial.dataset, r.trial.noise_percent)
    )
    rows = []
    for (configuration, dataset, noise), own in groups.items():
        late = [[sample for sample in run.trace if sample.stream_percent >= 10] for run in own]
        rows.append(
            [
                configuration,
                dataset.title(),
                f"{noise}%",
                len(own),
                quartiles([trace[0].average_dr for trace in late]),
                quartiles([run.final.average_dr for run in own]),
                quartiles([run.final.accuracy for run in own]),
                quartiles([median(s.archive_size for s in trace) for trace in late], ".0f"),
            ]
        )
    measures = ["Average DR at 10%", "Average DR at the end", "Accuracy", "Point archive"]
    return section(
        "During training, and with wrong labels (Figures 3-6)",
        "Median (first–third quartile). A run's archive size is its median from 10% onwards.",
        ["Configuration", "Data set", "Wrong labels", "Runs", *measures],
        sorted(rows, key=lambda row: TRACED.index(str(row[0]))),
    )
