"""The rows that the sections share. In each pair, training and test labels index the same list."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.payments import payments
from benchmarks.problems import as_batch
from paretostream.records.batch import concatenate
from paretostream.records.decode import from_records
from paretostream.records.files.reading import read_batches
from paretostream.records.schema import Schema
from paretostream_producer.datasets import locate
from paretostream_producer.noise import flip

NAMED = ("shuttle", "thyroid", "adult", "census", "kdd99")


def _read(path):
    return concatenate(list(read_batches(path, Schema(), labelled=True)))


def _split(batch, rows):
    return batch.take(slice(rows)), batch.take(slice(rows, None))


@cache
def named(name):
    if name == "payments":
        days = (day.labelled() for day in payments(2_000_000))
        batches = [from_records(day, Schema(), labelled=True).batch for day in days]
        return _split(concatenate(batches), 1_000_000)
    train, test = map(_read, locate(name))
    return _split(concatenate([train, test]), len(train))


def drifting(name):
    return _read(Path(os.environ["PARETOSTREAM_DATA"]) / name / "stream.csv.gz")


def shuffled(batch, seed):
    rows = batch.take(np.random.default_rng(seed).permutation(len(batch)))
    return replace(rows, cells=np.ascontiguousarray(rows.cells))


def one_pass(name, seed, noise=0.0):
    """Training rows in an order of this seed's, with a share of wrong labels, and test rows."""
    train, test = named(name)
    train = train if name == "payments" else shuffled(train, seed)
    return replace(train, labels=flip(train.labels, len(train.classes), noise, seed)), test


def bundled(name, seed):
    """A set that comes with scikit-learn or River, with three tenths of it set aside as test."""
    from river import datasets
    from sklearn.datasets import load_digits

    if name == "Digits":
        rows, labels = load_digits(return_X_y=True)
    else:
        records, labels = zip(*getattr(datasets, name)(), strict=True)
        rows = np.array([list(record.values()) for record in records])
    batch = as_batch(rows.T, np.unique(labels, return_inverse=True)[1])
    return _split(shuffled(batch, seed), len(batch) * 7 // 10)
