"""The counterparts of Tables 5, 6 and 8, beside the paper's own figures."""

from collections.abc import Sequence
from statistics import median

from msgspec.structs import asdict

from paretostream.experiments import figures
from paretostream.experiments.plan import Plan
from paretostream.experiments.runner import Study, run_study
from paretostream.experiments.subsets import plots
from paretostream.experiments.subsets.protocol import Result, perform, prepare, trials
from paretostream.experiments.tables import grouped, quartiles, section, write_csv, write_report

PAPER_TABLE_5 = {"rss-dss": "88.96 / 1.28", "dss-dss": "89.72 / 0.63"}
PAPER_TABLE_6 = {
    ("rss-dss", 1000): "10.32 min; DR 84.5; FPR 33.0; length 127, 62",
    ("rss-dss", 5000): "18.46 min; DR 82.5; FPR 28.6; length 179, 88",
    ("dss-dss", 1000): "11.53 min; DR 85.8; FPR 35.5; length 143, 60",
    ("dss-dss", 5000): "15.97 min; DR 85.4; FPR 31.9; length 171, 83.5",
}
PAPER_TABLE_8 = {
    "rss-dss": {5000: 17.56, 1000: 16.78, 500: 16.95, 250: 16.95},
    "dss-dss": {5000: 17.07, 1000: 16.95, 500: 16.63, 250: 16.46},
}

Groups = dict[tuple[str, int], list[Result]]
"""Runs by sampling and block size."""


def reproduce(plan: Plan) -> str:
    """Run what is missing, write the CSV, figures and report, and return the report."""
    results = run_study(Study(Result, perform, prepare), trials(plan), plan)
    write_csv(plan.out / "runs.csv", [_row(result) for result in results])
    kdd, adult = _groups(results, "kdd99"), _groups(results, "adult")
    body = (
        _table_5(kdd)
        + _spread("KDD99 quartiles (Figures 1-5)", kdd, {})
        + _spread("Adult quartiles (Table 6)", adult, PAPER_TABLE_6)
        + _table_8(adult)
    )
    names = figures.save(plots.draw(results), plan.out)
    return write_report(plan.out, "Hierarchical subset selection", plan.scale, body, names)


def _groups(results: Sequence[Result], dataset: str) -> Groups:
    own = (result for result in results if result.trial.dataset == dataset)
    return grouped(own, lambda result: (result.trial.sampling, result.trial.block_size))


def _row(result: Result) -> dict[str, object]:
    row = asdict(result.trial) | asdict(result) | asdict(result.test)
    del row["trial"], row["test"]
    return row | {f"accuracy_{label}": x for label, x in row.pop("accuracy_by_label").items()}


def _picked_by_training(runs: Sequence[Result]) -> Result:
    return min(runs, key=lambda run: run.training_error)


def _table_5(groups: Groups) -> str:
    rows = []
    for (sampling, _), runs in groups.items():
        rates = [(run.test.detection_rate, run.test.false_positive_rate) for run in runs]
        shown = (
            max(rates, key=lambda pair: pair[0] - pair[1]),
            rates[runs.index(_picked_by_training(runs))],
            tuple(map(median, zip(*rates, strict=True))),
        )
        cells = [f"{detection:.2f} / {false_alarms:.2f}" for detection, false_alarms in shown]
        rows.append([sampling.upper(), len(runs), PAPER_TABLE_5[sampling], *cells])
    return section(
        "KDD99 (Table 5)",
        "Test DR / FPR, in percent. The best run has the highest DR − FPR on the test rows, which "
        "flatters it. The run picked by training has the lowest training error.",
        ["Sampler", "Runs", "Paper's best", "Best", "Picked by training", "Medians"],
        rows,
    )


def _spread(title: str, groups: Groups, paper: dict[tuple[str, int], str]) -> str:
    header = ["Sampler", "Block", "CPU seconds", "DR", "FPR", "Length", "Without introns"]
    rows = [
        [
            sampling.upper(),
            block_size,
            quartiles([run.seconds for run in runs]),
            quartiles([run.test.detection_rate for run in runs]),
            quartiles([run.test.false_positive_rate for run in runs]),
            quartiles([run.length for run in runs], ".0f"),
            quartiles([run.effective_length for run in runs], ".0f"),
            *([paper.get((sampling, block_size), "")] if paper else []),
        ]
        for (sampling, block_size), runs in groups.items()
    ]
    note = "Median (first–third quartile)."
    return section(title, note, [*header, "Paper's medians"] if paper else header, rows)


def _table_8(groups: Groups) -> str:
    rows = []
    for (sampling, block_size), runs in groups.items():
        errors = [run.test.error for run in runs]
        shown = min(errors), _picked_by_training(runs).test.error, median(errors)
        paper = PAPER_TABLE_8[sampling][block_size]
        rows.append([sampling.upper(), block_size, len(runs), paper, *(f"{x:.2f}" for x in shown)])
    return section(
        "Adult (Table 8)",
        "Test error, in percent.",
        ["Sampler", "Block", "Runs", "Paper's best", "Best", "Picked by training", "Median"],
        rows,
    )
