import csv
import gzip

import numpy as np
import pytest

from paretostream.experiments.streaming import protocol as streaming
from paretostream.experiments.subsets import protocol as subsets

LABELS = {
    "kdd99": ["normal", "smurf", "satan", "rootkit", "imap"],
    "adult": [">50K", "<=50K"],
    "census": ["- 50000", "50000+"],
    "thyroid": [1, 2, 3],
    "shuttle": [1, 2, 3],
}


@pytest.fixture
def small_data(tmp_path, monkeypatch):
    """Stand-ins for the data sets, where `duration` gives the class. One row in 20 has a `?`."""
    for name, labels in LABELS.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        for seed, partition in enumerate(("train", "test")):
            with gzip.open(tmp_path / "data" / name / f"{partition}.csv.gz", "wt") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(["duration", "service", "class"])
                for row, label in enumerate(np.random.default_rng(seed).choice(len(labels), 400)):
                    writer.writerow([label, "http" if row % 20 else "?", labels[label]])
    monkeypatch.setenv("PARETOSTREAM_DATA", str(tmp_path / "data"))
    yield
    subsets.load.cache_clear()
    streaming.load.cache_clear()
