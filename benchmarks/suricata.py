"""A generated Suricata eve.json: flows, the alerts on about 1% of them, and DNS events.

python -m benchmarks.suricata [--flows N] [--seed N] > eve.json

Scans, beacons and uploads each resemble some ordinary traffic. As with a real rule set, a flow that
raised an alert usually carries the flowbits that the rule set.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

START = datetime(2025, 1, 1, tzinfo=UTC)


class Traffic(NamedTuple):
    """Sizes and ages are the means of their logarithms."""

    share: float
    app: str | None
    ports: tuple[int, ...]
    bytes_out: float
    bytes_in: float
    age: float
    signature: str | None = None


TRAFFIC = (
    Traffic(0.55, "tls", (443, 443, 443, 8443), 7.8, 10.0, 2.5),
    Traffic(0.10, "http", (80, 8080), 6.8, 9.0, 1.0),
    Traffic(0.30, "dns", (53,), 4.5, 5.2, -2.0),
    Traffic(0.02, "ssh", (22,), 9.5, 10.0, 5.0),
    Traffic(0.02, None, (80, 443, 445, 5228), 5.2, 0.0, 1.0),
    Traffic(0.004, None, (22, 23, 445, 3389), 4.2, 0.0, -2.0, "Port scan"),
    Traffic(0.004, "tls", (443, 8443), 6.8, 6.4, 0.0, "Command and control beacon"),
    Traffic(0.002, "http", (80, 8080), 13.0, 7.0, 4.0, "Bulk upload to a new host"),
)


def events(flows: int, seed: int = 0) -> Iterator[dict[str, Any]]:
    generator = random.Random(seed)
    kinds = generator.choices(TRAFFIC, [kind.share for kind in TRAFFIC], k=flows)
    for number, kind in enumerate(kinds):
        start = START + timedelta(seconds=number / 10)
        common = {
            "timestamp": _time(start),
            "flow_id": generator.getrandbits(51),
            "src_ip": f"192.0.2.{generator.randrange(1, 255)}",
            "src_port": generator.randrange(32768, 61000),
            "dest_ip": f"203.0.113.{generator.randrange(1, 255)}",
            "dest_port": generator.choice(kind.ports),
            "proto": "UDP" if kind.app == "dns" else "TCP",
        }
        if kind.app == "dns":
            yield common | {"event_type": "dns", "dns": {"rrname": "example.com", "rrtype": "A"}}
        if kind.signature:
            yield common | {"event_type": "alert", "alert": {"signature": kind.signature}}
        yield common | _flow(generator, kind, start)


def _flow(generator: random.Random, kind: Traffic, start: datetime) -> dict[str, Any]:
    sent = 60 + int(generator.lognormvariate(kind.bytes_out, 1))
    received = int(generator.lognormvariate(kind.bytes_in, 1.3)) if kind.app else 0
    age = int(generator.lognormvariate(kind.age, 1))
    event: dict[str, Any] = {
        "event_type": "flow",
        "flow": {
            "pkts_toserver": 1 + sent // generator.randrange(100, 1400),
            "pkts_toclient": -(-received // generator.randrange(100, 1400)),
            "bytes_toserver": sent,
            "bytes_toclient": received,
            "start": _time(start),
            "end": _time(start + timedelta(seconds=age)),
            "age": age,
            "state": "closed" if kind.app else "new",
            "alerted": kind.signature is not None,
        },
    }
    if kind.app:
        event["app_proto"] = kind.app
    if kind.signature and generator.random() < 0.95:
        event["metadata"] = {"flowbits": ["suspicious"]}
    return event


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%f%z")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flows", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for event in events(arguments.flows, arguments.seed):
        print(json.dumps(event))
