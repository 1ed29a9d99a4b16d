"""Peak memory of `train --learner page-gp` on KDD99, and on a file of ten times its rows."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from paretostream.experiments.subsets.protocol import BASIC_FIELDS
from paretostream_producer.datasets import locate

OPTIONS = f"--learner page-gp --features {BASIC_FIELDS.replace(' ', ',')} --taps 8 --tap-stride 4"


def write_copies(path: Path, copies: int) -> None:
    """The paper's task: normal or attack."""
    with gzip.open(locate("kdd99").train) as source, path.open("wb") as file:
        header = source.readline()
        file.write(header)
        for _ in range(copies):
            source.seek(len(header))
            for line in source:
                row, _, label = line.rpartition(b",")
                file.write(row + (b",normal\n" if label == b"normal\n" else b",attack\n"))


def measure(file: Path) -> str:
    command = [sys.executable, "-m", "paretostream", "train", str(file), "--json"]
    command += ["--model", str(file.with_suffix(".json")), *OPTIONS.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("training failed")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    rows, seconds = json.loads(output)["rows"], usage.ru_utime + usage.ru_stime
    return f"| {rows:,} | {peak_mb:.0f} | {seconds:.1f} |"


def main() -> None:
    # Compiling takes more memory than training does, so it must not happen in a measured run.
    warm = "from paretostream.pagegp.training import compile_kernels; compile_kernels()"
    subprocess.run([sys.executable, "-c", warm], check=True)
    print("| Rows | Peak memory, MB | CPU seconds, whole process |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            write_copies(file := Path(folder, "kdd99.csv"), copies)
            print(measure(file), flush=True)


if __name__ == "__main__":
    main()
