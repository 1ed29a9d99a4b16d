"""Generated classification problems, on which the default profile's settings are chosen."""

from dataclasses import replace

import numpy as np

from paretostream.records.batch import Batch
from paretostream.records.cells import category_bits

TEST_ROWS = 5_000


def as_batch(columns, labels, categorical=0):
    """The first `categorical` columns hold whole numbers, which become categories."""
    cells, texts = np.array(columns, np.float64, order="C"), {}
    for column in cells[:categorical]:
        values, inverse = np.unique(column, return_inverse=True)
        named = {category_bits(f"c{value:.0f}"): f"c{value:.0f}" for value in values}
        column[:] = np.array(list(named)).view(np.float64)[inverse]
        texts |= named
    fields = tuple(f"x{index:02}" for index in range(len(cells)))
    return Batch(fields, cells, texts, range(labels.max() + 1), labels.astype(np.int32))


def with_field(batch, name, values):
    return replace(batch, fields=(*batch.fields, name), cells=np.vstack([batch.cells, values]))


def _labels(random, rows, classes, imbalance):
    shares = np.geomspace(1, 1 / imbalance, classes)
    return random.choice(classes, rows, p=shares / shares.sum())


def clusters(random, rows, classes, fields, latent, modes, spread, imbalance):
    """Tilted Gaussian clusters in a few dimensions, seen through more, and noisier, fields."""
    labels = _labels(random, rows, classes, imbalance)
    mode = labels * modes + random.integers(modes, size=rows)
    centres = random.normal(size=(classes * modes, latent)) * spread
    shapes = random.normal(size=(classes * modes, latent, latent)) / np.sqrt(latent)
    hidden = centres[mode] + np.einsum(
        "rij,rj->ri", shapes[mode], random.normal(size=(rows, latent))
    )
    mixing = random.normal(size=(fields, latent)) * (random.random((fields, latent)) < 0.5)
    return as_batch((mixing @ hidden.T + 0.4 * random.normal(size=(fields, rows))).round(2), labels)


def linear(random, rows, fields, strength, share):
    """Many weak fields, and a logistic boundary."""
    columns = random.normal(size=(fields, rows))
    logits = random.normal(size=fields) @ columns * strength / np.sqrt(fields)
    logits += random.logistic(size=rows)
    return as_batch(columns, (logits > np.quantile(logits, 1 - share)).astype(int))


def rules(random, rows, classes):
    """Each rare class is a box in three of twelve skewed fields."""
    uniform, labels = random.random((12, rows)), np.zeros(rows, int)
    for label in range(1, classes):
        chosen, low = random.choice(12, 3, replace=False), random.uniform(0, 0.7, (3, 1))
        labels[((uniform[chosen] > low) & (uniform[chosen] < low + 0.3)).all(axis=0)] = label
    return as_batch(np.exp(4 * uniform), labels)


def categories(random, rows, classes, fields, levels, contrast, imbalance):
    """Text fields whose frequencies depend on the class, some of them much more than others."""
    labels = _labels(random, rows, classes, imbalance)
    effects = random.normal(size=(fields, classes, levels)) * random.random((fields, 1, 1)) ** 2
    logits = contrast * effects + random.normal(size=(fields, 1, levels))
    columns = (logits[:, labels] + random.gumbel(size=(fields, rows, levels))).argmax(axis=2)
    return as_batch(columns, labels, categorical=fields)


def dates(random, rows):
    """A few telling numbers beside two text fields of many values, which tell nothing."""
    batch = linear(random, rows, 4, 2.0, 0.15)
    idle = random.integers(300, size=(2, rows))
    return as_batch([*idle, *batch.cells], batch.labels, categorical=2)


PROBLEMS = {
    "8 clusters": (2_000, clusters, 8, 20, 8, 2, 1.0, 20),
    "2 clusters": (1_000, clusters, 2, 10, 6, 4, 1.0, 10),
    "10 wide clusters": (1_500, clusters, 10, 60, 12, 2, 1.0, 1),
    "26 clusters": (15_000, clusters, 26, 16, 10, 3, 1.0, 3),
    "linear": (1_500, linear, 30, 2.0, 0.1),
    "weak": (8_000, linear, 10, 0.7, 0.05),
    "plane": (3_000, linear, 6, 100.0, 0.1),
    "rules": (4_000, rules, 4),
    "categories": (2_500, categories, 4, 50, 4, 1.2, 8),
    "dates": (3_000, dates),
}


def generate(name, seed):
    """Training and test rows."""
    rows, make, *parameters = PROBLEMS[name]
    batch = make(np.random.default_rng(seed), rows + TEST_ROWS, *parameters)
    return batch.take(slice(rows)), batch.take(slice(rows, None))


def slow_turn(seed, rows, share=0.1):
    """A stream whose rare class lies beyond a plane that makes half a turn."""
    random = np.random.default_rng(seed)
    columns, angle = random.normal(size=(6, rows)), np.linspace(0, np.pi, rows)
    along = np.cos(angle) * columns[0] + np.sin(angle) * columns[1] + 0.5 * columns[2]
    return as_batch(columns, (along > np.quantile(along, 1 - share)).astype(int))


def abrupt_change(seed, rows_before, rows_after, share=0.1):
    """A stream whose rare class moves from one half-space to an unrelated one."""
    random = np.random.default_rng(seed)
    columns = random.random((6, rows_before + rows_after))
    before, after = random.normal(size=(2, 6)) @ columns
    is_rare = np.where(
        np.arange(columns.shape[1]) < rows_before,
        before > np.quantile(before, 1 - share),
        after > np.quantile(after, 1 - share),
    )
    return as_batch(columns, is_rare.astype(int))
