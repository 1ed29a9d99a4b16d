"""Writes the checkpoints that later versions must still open. Run it only for a new format:

python -m tests.trainer.make_fixtures
"""

import shutil
import tempfile
from pathlib import Path

from paretostream.trainer.checkpoint import FORMAT
from tests.support.service import easy_records
from tests.support.training import MemoryLog, Training

FIXTURES = Path(__file__).parent / "fixtures"
PROFILES = ("paper", "default")
ROWS = 300


def fixture_log():
    log = MemoryLog()
    log.send("rows", [*easy_records(ROWS), b"junk"])
    log.send("rows.test", easy_records(40, seed=1))
    return log


def main():
    FIXTURES.mkdir(exist_ok=True)
    for profile in PROFILES:
        with tempfile.TemporaryDirectory() as directory:
            with Training(Path(directory), fixture_log(), profile=profile) as training:
                training.catch_up()
                training.save()
            newest = max(Path(directory).glob("checkpoint-*"))
            print(shutil.copy(newest, FIXTURES / f"{profile}-format-{FORMAT}.checkpoint"))


if __name__ == "__main__":
    main()
