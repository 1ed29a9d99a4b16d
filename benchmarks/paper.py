"""Generations a second of the paper profile: Shuttle, a 5% window, 30,000 generations, one core."""

import argparse
from statistics import median

from paretostream.experiments.streaming.protocol import DATASETS, Trial, perform, prepare
from paretostream.sbb.settings import PAPER_GENERATIONS


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--dataset", choices=DATASETS, default="shuttle")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    trials = [
        Trial(options.dataset, 0, "w05P", seed, PAPER_GENERATIONS) for seed in range(options.seeds)
    ]
    prepare(trials)
    print("| Seed | Generations a CPU second | Test average DR, % |\n|---|---|---|")
    rows = []
    for result in map(perform, trials):
        rows.append((result.final.generation / result.seconds, result.final.average_dr))
        print("| {} | {:,.0f} | {:.1f} |".format(result.trial.seed, *rows[-1]), flush=True)
    print("| Median | {:,.0f} | {:.1f} |".format(*map(median, zip(*rows, strict=True))))


if __name__ == "__main__":
    main()
