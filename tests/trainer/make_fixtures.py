"""Writes the state directories that later releases must still open. Run it only for a new format:

python -m tests.trainer.make_fixtures
"""

import json
import sys
from pathlib import Path

from paretostream.records.decode import from_records
from paretostream.trainer.checkpoints.checkpoint import FORMAT
from tests.support.service import easy_records
from tests.support.training import MemoryLog, Training

FIXTURES = Path(__file__).parent / "fixtures"
STATES = {
    "default": {"profile": "default", "warmup": None, "increment": None},
    "paper": {"profile": "paper"},
    "late-labels": {"profile": "paper", "label_wait": 10.0, "default_label": "common"},
}
ROWS = 300
PROBES = [{"x": x / 2, "y": x % 5 / 5, "kind": "abc"[x % 3]} for x in range(-10, 11)] + [{"y": 1}]


def fixture_log(name):
    """With late labels, one more event is still waiting, and its label with it."""
    log = MemoryLog()
    log.send("rows", [*easy_records(ROWS), b"junk"])
    log.send("rows.test", easy_records(40, seed=1))
    if name == "late-labels":
        log.send("rows", [{"id": "waiting", "x": 3}], at=20_000)
        log.send("rows.labels", [{"id": "waiting", "class": "late"}], at=21_000)
    return log


def probabilities(model):
    batch = from_records(PROBES, model.schema, labelled=False).batch
    return model.predict(batch).probabilities.tolist()


def write(name, directory):
    with Training(directory, fixture_log(name), **STATES[name]) as training:
        training.catch_up()
        training.save()
        answers = probabilities(training.trainer.learner.champion())
    (directory / "probabilities.json").write_text(json.dumps(answers) + "\n")
    for path in sorted(directory.glob("checkpoint-*"))[:-1]:
        path.unlink()


def main():
    folder = FIXTURES / f"format-{FORMAT}"
    if folder.exists():
        sys.exit(f"{folder} exists, and a released format's files are never rewritten")
    folder.mkdir(parents=True)
    for name in STATES:
        write(name, folder / name)
        print(folder / name)


if __name__ == "__main__":
    main()
