"""A generated stream of card payments, with rare fraud that is reported late.

    python -m benchmarks.payments DIRECTORY [--events N] [--seed N]

writes events.jsonl, chargebacks.jsonl, and labelled.jsonl (the events with their true `class`).
Fraud comes in three kinds, each of which overlaps with honest payments, and a tenth of it looks
like any other payment. `id`, `time` and `sequence` say nothing about the class.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

FRAUD, HONEST = "fraud", "ok"
FRAUD_SHARE = 0.002
START_MS = 1_735_689_600_000  # 2025-01-01
DAY_MS = 86_400_000
LONGEST_DELAY_DAYS = 7

MERCHANTS = ("grocery", "fuel", "restaurant", "clothing", "travel", "electronics", "digital")
CHANNELS = ("chip", "contactless", "online")
COUNTRIES = ("SE", "DE", "GB", "US", "BR", "SG")


class Habit(NamedTuple):
    """How one kind of payer behaves."""

    log_amount: tuple[float, float]
    log_distance: tuple[float, float]
    log_account_days: tuple[float, float]
    payments_last_hour: float
    declines_last_day: float
    new_device: float
    night: float
    merchants: tuple[float, ...]
    channels: tuple[float, ...]
    abroad: float


ORDINARY = Habit(
    (3.4, 1.0),
    (2.0, 1.2),
    (6.8, 0.9),
    0.3,
    0.05,
    0.06,
    0.05,
    (30, 14, 22, 12, 5, 6, 11),
    (30, 42, 28),
    0.07,
)
HABITS = (
    ORDINARY,
    # A stolen number, spent online on what can be sold on.
    Habit(
        (5.4, 0.9),
        (4.0, 1.8),
        (6.6, 1.0),
        1.0,
        0.4,
        0.70,
        0.30,
        (2, 2, 2, 16, 22, 40, 16),
        (2, 2, 96),
        0.45,
    ),
    # Card testing: bursts of tiny payments.
    Habit(
        (0.9, 0.9),
        (3.5, 2.0),
        (6.7, 1.0),
        3.0,
        1.2,
        0.60,
        0.30,
        (4, 4, 6, 4, 2, 5, 75),
        (1, 2, 97),
        0.40,
    ),
    # A cloned card, used far from home.
    Habit(
        (4.6, 0.8),
        (6.2, 1.1),
        (6.8, 0.9),
        1.4,
        0.3,
        0.10,
        0.25,
        (16, 30, 8, 18, 4, 22, 2),
        (55, 43, 2),
        0.60,
    ),
)
FRAUD_HABITS = (0.10, 0.45, 0.25, 0.20)


class Payments(NamedTuple):
    """Consecutive events."""

    events: list[dict[str, Any]]
    """Without their labels. `time` is in Unix milliseconds."""
    fraud: np.ndarray
    reported_ms: np.ndarray
    """When each event's chargeback comes, if it is fraud: an hour to seven days after it."""

    def labelled(self) -> list[dict[str, Any]]:
        labels = np.where(self.fraud, FRAUD, HONEST).tolist()
        return [{**event, "class": label} for event, label in zip(self.events, labels, strict=True)]

    def chargebacks(self) -> list[dict[str, Any]]:
        """In their events' order. Sort them by `time` for the order in which they come."""
        return [
            {"payment_id": self.events[row]["id"], "class": FRAUD, "time": int(at)}
            for row, at in zip(
                np.flatnonzero(self.fraud), self.reported_ms[self.fraud], strict=True
            )
        ]


def payments(
    count: int, seed: int = 0, *, first: int = 0, per_day: int = 10_000, share: float = FRAUD_SHARE
) -> Iterator[Payments]:
    """A day at a time. A `first` past an earlier call's events gives later, independent ones."""
    for start in range(first, first + count, per_day):
        random = np.random.default_rng([seed, start])
        numbers = np.arange(start, min(start + per_day, first + count))
        times = START_MS + ((numbers + random.random(len(numbers))) * DAY_MS / per_day).astype(int)
        fraud = random.random(len(numbers)) < share
        habits = np.where(fraud, random.choice(len(HABITS), len(numbers), p=FRAUD_HABITS), 0)
        columns = {
            "id": np.array([f"pay_{n:016x}" for n in random.integers(2**63, size=len(numbers))]),
            "time": times,
            "sequence": numbers,
            **_behaviour(random, habits),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        days = np.clip(random.gamma(2.0, 1.2, len(numbers)), 1 / 24, LONGEST_DELAY_DAYS)
        events = [dict(zip(columns, row, strict=True)) for row in rows]
        yield Payments(events, fraud, times + (days * DAY_MS).astype(int))


def _behaviour(random: np.random.Generator, habits: np.ndarray) -> dict[str, np.ndarray]:
    count = len(habits)
    of = {n: np.array([getattr(h, n) for h in HABITS])[habits] for n in Habit._fields}

    def chance(name: str) -> np.ndarray:
        return random.random(count) < of[name]

    def pick(name: str, values: tuple[str, ...]) -> np.ndarray:
        bounds = of[name].cumsum(axis=1) / of[name].sum(axis=1, keepdims=True)
        return np.array(values)[(random.random((count, 1)) > bounds[:, :-1]).sum(axis=1)]

    abroad, channel = chance("abroad"), pick("channels", CHANNELS)
    # Honest people travel too.
    distance = random.lognormal(*of["log_distance"].T) + abroad * random.lognormal(6.0, 1.0, count)
    hour = np.where(chance("night"), random.integers(0, 6, count), random.integers(6, 24, count))
    return {
        "amount": random.lognormal(*of["log_amount"].T).round(2),
        "merchant": pick("merchants", MERCHANTS),
        "channel": channel,
        "country": np.where(abroad, random.choice(COUNTRIES[1:], count), COUNTRIES[0]),
        "km_from_home": distance.round(1),
        "local_hour": hour,
        "account_days": random.lognormal(*of["log_account_days"].T).astype(int),
        "payments_last_hour": random.poisson(of["payments_last_hour"]),
        "declines_last_day": random.poisson(of["declines_last_day"]),
        "new_device": np.where(channel == "online", chance("new_device"), None),
    }


def write(directory: Path, count: int, seed: int = 0, share: float = FRAUD_SHARE) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    encode = msgspec.json.Encoder().encode_lines
    chargebacks = []
    with (
        (directory / "events.jsonl").open("wb") as events,
        (directory / "labelled.jsonl").open("wb") as labelled,
    ):
        for day in payments(count, seed, share=share):
            events.write(encode(day.events))
            labelled.write(encode(day.labelled()))
            chargebacks += day.chargebacks()
    chargebacks.sort(key=lambda chargeback: chargeback["time"])
    (directory / "chargebacks.jsonl").write_bytes(encode(chargebacks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fraud-share", type=float, default=FRAUD_SHARE)
    arguments = parser.parse_args()
    write(arguments.directory, arguments.events, arguments.seed, arguments.fraud_share)
