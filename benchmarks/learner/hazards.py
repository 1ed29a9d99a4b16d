"""What real topics have and shuffled benchmarks hide: clocks, ids, empty fields, long runs."""

from dataclasses import replace

import numpy as np

from benchmarks.learner.data import named, one_pass
from benchmarks.learner.runs import SEEDS, ours, spread
from benchmarks.problems import as_batch, with_field
from paretostream.records.batch import concatenate
from paretostream.records.cells import MISSING

RARE_ROWS = 300_000


def _rare(seed):
    """One row in a thousand is shifted in four of eight fields."""
    random = np.random.default_rng(seed)
    labels = (random.random(5 * RARE_ROWS) < 0.001).astype(int)
    columns = random.normal(size=(8, len(labels))) + 1.5 * np.outer(np.arange(8) < 4, labels)
    batch = as_batch(columns, labels)
    return batch.take(slice(RARE_ROWS)), batch.take(slice(RARE_ROWS, None))


def _fields(labels, trained, random):
    """Values for each extra field, over the training rows and then the test rows."""
    order = np.arange(len(labels))
    telling = labels + 0.3 * random.normal(size=len(order))
    return {
        "A timestamp": 1.7e12 + 50 * order + random.normal(size=len(order)) * 5_000,
        "A counter": order,
        "A random number as id": random.integers(2**48, size=len(order)),
        "A text id": as_batch([order], labels, categorical=1),
        "A constant": np.ones(len(order)),
        "Always missing": np.full(len(order), MISSING),
        "Gives the label away, then vanishes": np.where(order < trained // 2, telling, MISSING),
    }


def misleading_fields():
    streams = {"Adult": lambda seed: one_pass("adult", seed), "0.1% positives": _rare}
    table = {}
    for stream, draw in streams.items():
        for seed in SEEDS[:5]:
            train, test = draw(seed)
            whole, rows = concatenate([train, test]), len(train)
            variants = {"None": whole}
            for name, values in _fields(whole.labels, rows, np.random.default_rng(seed)).items():
                is_text = not isinstance(values, np.ndarray)
                batch = with_field(whole, "extra", values.cells[0] if is_text else values)
                variants[name] = (
                    replace(batch, texts={**whole.texts, **values.texts}) if is_text else batch
                )
            for name, batch in variants.items():
                run = ours(batch.take(slice(rows)), batch.take(slice(rows, None)), seed)
                table.setdefault(name, {}).setdefault(stream, []).append(run.dr)
    yield "Extra field", *streams
    for name, drs in table.items():
        yield name, *map(spread, drs.values())


def file_order():
    yield "Data set", "Shuffled", "In file order", "Sorted by class"
    for name in "kdd99", "shuttle", "thyroid":
        train, test = named(name)
        by_class = train.take(np.argsort(train.labels, kind="stable"))
        orders = (lambda seed: one_pass(name, seed)[0], lambda _: train, lambda _: by_class)  # noqa: B023
        yield name, *(spread(ours(order(s), test, s).dr for s in SEEDS[:5]) for order in orders)
