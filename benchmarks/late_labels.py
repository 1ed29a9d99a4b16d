"""Late labels against labels at once, on a million generated payments at 0.2% fraud.

    python -m benchmarks.late_labels [--events N] [--seeds N] [--max-fpr RATE]

Each run is a real trainer process on the embedded log. In the late run only fraud is ever labelled,
up to seven days on, by the log's timestamps. Both champions are scored on later payments.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import fmean
from unittest import mock

import msgspec
import numpy as np

from benchmarks.payments import (
    DAY_MS,
    FRAUD,
    HONEST,
    LONGEST_DELAY_DAYS,
    payments,
)
from paretostream.log.address import EMBEDDED_LABEL_TOPIC, EMBEDDED_TOPIC, LogAddress
from paretostream.log.base import Writer
from paretostream.model.evaluation import Confusion, evaluate
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from paretostream.sbb.settings import Settings
from paretostream.serving.supervisor import Supervisor
from paretostream.trainer.config import Options, Source, TrainerConfig

TEST_EVENTS = 500_000
EVENTS_A_MESSAGE = 400
LATE = Source(
    label_id_field="payment_id", label_wait=LONGEST_DELAY_DAYS * DAY_MS / 1000, default_label=HONEST
)


def send(writer: Writer, topic: str, records: list[dict], at_ms: int) -> None:
    """The embedded log stamps messages by the clock, so history is written under a false one."""
    with mock.patch("time.time_ns", return_value=at_ms * 1_000_000):
        writer.send(topic, [msgspec.json.Encoder().encode_lines(records)])


def write_log(writer: Writer, events: int, seed: int, late: bool) -> None:
    coming: list[dict] = []
    for day in payments(events, seed):
        records = day.events if late else day.labelled()
        coming = sorted(coming + day.chargebacks() * late, key=lambda label: -label["time"])
        for start in range(0, len(records), EVENTS_A_MESSAGE):
            part = records[start : start + EVENTS_A_MESSAGE]
            while coming and coming[-1]["time"] <= part[-1]["time"]:
                send(writer, EMBEDDED_LABEL_TOPIC, [label := coming.pop()], label["time"])
            send(writer, EMBEDDED_TOPIC, part, part[-1]["time"])
    for label in reversed(coming):
        send(writer, EMBEDDED_LABEL_TOPIC, [label], label["time"])
    if late:
        # Only a later message ends the last events' wait.
        end = part[-1]["time"] + LONGEST_DELAY_DAYS * DAY_MS
        send(writer, EMBEDDED_TOPIC, [{"id": "the end"}], end)


def trainer_mb() -> float:
    """The resident memory of this process's only child."""
    [child] = [p for f in Path("/proc/self/task").glob("*/children") for p in f.read_text().split()]
    return int(Path(f"/proc/{child}/statm").read_text().split()[1]) * 4096 / 1e6


def run(events: int, settings: Settings, late: bool) -> tuple[Confusion, str]:
    with tempfile.TemporaryDirectory() as name:
        address = LogAddress(state_dir=Path(name))
        with closing(address.open().writer()) as writer:
            write_log(writer, events, settings.seed, late)
        options = Options(settings=settings, source=LATE if late else Source())
        trainer = Supervisor(TrainerConfig(state_dir=Path(name), address=address, options=options))
        started, memory = time.monotonic(), np.zeros(4)
        trainer.start()
        try:
            while (report := trainer.report).rows_learned < events:
                if report.rows_learned:
                    quarter = report.rows_learned * 4 // events
                    memory[quarter] = max(memory[quarter], trainer_mb())
                time.sleep(0.1)
            seconds = time.monotonic() - started
        finally:
            trainer.stop()
    later = payments(TEST_EVENTS, settings.seed, first=events)
    batches = (from_records(day.labelled(), Schema(), labelled=True).batch for day in later)
    cost = f"{events / seconds:,.0f} | {', '.join(f'{mb:.0f}' for mb in memory)}"
    return evaluate(trainer.model, batches), f"{cost} | {report.state_digest[:8]}"


def main(events: int, seeds: int, max_fpr: float | None) -> None:
    print("| Seed | Labels | Average DR | Recall | FPR | Events/s | Peak MB by quarter | State |")
    print("|---" * 8 + "|")
    results: dict[str, list[float]] = {"at once": [], "late": []}
    for seed in range(seeds):
        settings = Settings(seed=seed, positive=FRAUD, max_fpr=max_fpr)
        for labels, rates in results.items():
            confusion, cost = run(events, settings, late=labels == "late")
            fraud = confusion.rates(FRAUD)
            rates.append(100 * confusion.average_dr)
            quality = f"{rates[-1]:.1f} | {fraud.dr:.1%} | {fraud.fpr:.3%}"
            print(f"| {seed} | {labels} | {quality} | {cost} |", flush=True)
    print(f"\nLate minus at once: {fmean(results['late']) - fmean(results['at once']):+.1f} points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--max-fpr", type=float)
    main(**vars(parser.parse_args()))
