"""The demo's memory and start-up time, on Linux: its first start, which compiles, and a later one.

python -m benchmarks.footprint
"""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.support.service import Service

SHUTTLE_ROWS = 43_500


def megabytes(service: Service) -> tuple[float, float]:
    """Of both processes: resident sizes added up, and with the pages they share counted once."""
    sizes = {"Rss:": 0.0, "Pss:": 0.0}
    for pid in (service.process.pid, service.trainer_pid()):
        with suppress(OSError):  # Between two trainers.
            for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
                if (words := line.split())[0] in sizes:
                    sizes[words[0]] += int(words[1]) / 1024
    return sizes["Rss:"], sizes["Pss:"]


def peak_until(service: Service, condition) -> str:
    peak = megabytes(service)
    while not condition(service.status()):
        time.sleep(0.1)
        peak = max(peak, megabytes(service))
    return "{:.0f} ({:.0f})".format(*peak)


def start(name: str, folder: Path) -> None:
    started, kernels = time.monotonic(), {"PARETOSTREAM_KERNEL_CACHE": str(folder)}
    with Service(["--rate=5000"], folder / "log", command="demo", env=kernels) as demo:
        starting = peak_until(demo.wait_live(), lambda status: status["model_version"])
        seconds = time.monotonic() - started
        running = peak_until(demo, lambda status: status["rows_learned"] == SHUTTLE_ROWS)
        demo.stop()
    print(f"| {name} | {seconds:.1f} | {starting} | {running} |", flush=True)


if __name__ == "__main__":
    print("| Start | Seconds to a model | Peak MB until then | Peak MB after |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        start("First", Path(directory))
        start("Later", Path(directory))
