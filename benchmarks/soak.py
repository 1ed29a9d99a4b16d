"""Kills a service a hundred times, and compares its state with an undisturbed learner's.

python -m benchmarks.soak [--kills N] [--log embedded|kafka] [--profile default|paper]
"""

import argparse
import random
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from tests.support.kafka import MockBroker
from tests.support.kills import OFTEN, survive
from tests.support.service import Service, easy_records, json_lines
from tests.support.training import digest_of

ROWS_PER_KILL = 1000


def soak(kills: int, log: str, profile: str, seed: int) -> bool:
    records = easy_records(kills * ROWS_PER_KILL, seed)
    parts = [records[at : at + ROWS_PER_KILL] for at in range(0, len(records), ROWS_PER_KILL)]
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        options = ["--state-dir", directory / "state", "--profile", profile, *OFTEN]
        if log == "kafka":
            broker = stack.enter_context(closing(MockBroker()))
            topic = broker.topic()
            options += [*broker.arguments, "--topic", topic]

        def start() -> Service:
            return stack.enter_context(Service(options, directory / "log")).wait_live()

        def send(service: Service, part: list) -> None:
            print(".", end="", file=sys.stderr, flush=True)
            if log == "kafka":
                broker.produce(topic, [*(json_lines([record]) for record in part), b"junk"])
            else:
                service.learn([*part, b"junk"])

        status = survive(start, send, parts, random.Random(seed)).wait_for_rows(len(records))
    found = status["rows_learned"], status["rows_rejected"], status["state_digest"]
    expected = len(records), kills, digest_of(records, profile=profile)
    print(f"\nafter {kills} kills: learned, rejected, digest = {found}\nundisturbed: {expected}")
    return found == expected


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--log", choices=["embedded", "kafka"], default="embedded")
    parser.add_argument("--profile", choices=["default", "paper"], default="default")
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(not soak(**vars(parser.parse_args())))
