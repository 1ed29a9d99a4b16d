import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from paretostream.errors import UserError
from paretostream.model.evaluation import evaluate
from paretostream.model.file import dumps, loads
from paretostream.pagegp.blocks import BlockStore
from paretostream.pagegp.settings import SAMPLINGS, PageSettings
from paretostream.pagegp.training import compile_kernels, train
from paretostream.records.batch import Batch
from paretostream.records.schema import Schema
from tests.support.rows import decoded


def table(labels, **columns):
    classes, indices = np.unique(labels, return_inverse=True)
    cells = np.array(list(columns.values()), float).reshape(len(columns), len(labels))
    return Batch(tuple(columns), cells, {}, classes.tolist(), indices.astype(np.int32))


def fitted(*batches, schema=None, **settings):
    settings = PageSettings(**{"block_selections": 60, "block_size": 400} | settings)
    return train(batches, schema or Schema(), settings)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_a_boundary_is_learned_and_survives_the_model_file(sampling):
    a, b, c = normal(3, 3000)
    rows = table(np.where(a > b, "over", "under"), a=a, b=b, c=c)
    trained = fitted(rows.take(slice(2000)), sampling=sampling)
    assert trained.rows == 2000
    assert evaluate(loads(dumps(trained.model)), [rows.take(slice(2000, None))]).accuracy > 0.97


def test_the_model_answers_as_its_champion_did_with_calibrated_probabilities():
    a, b, noise = normal(3, 2000)
    rows = table(a + noise > 0.7, a=a, b=b)
    trained = fitted(rows)
    assert 1 - evaluate(trained.model, [rows]).accuracy == pytest.approx(trained.champions[0].error)
    probabilities = trained.model.predict(rows).probabilities[:, trained.model.classes.index(True)]
    assert probabilities.mean() == pytest.approx(rows.labels.mean(), abs=0.005)


def test_four_classes_go_one_against_the_rest():
    a, b = normal(2, 1200)
    rows = table(2 * (a > 0) + (b > 0), a=a, b=b)
    trained = fitted(rows, block_selections=300)
    assert len(trained.champions) == 4
    assert evaluate(trained.model, [rows]).average_dr > 0.9


def test_a_rare_class_is_detected_although_ignoring_it_scores_more_hits():
    a, chance = normal(2, 4000)
    rows = table(np.where((a > 0) & (chance > 1.8), "fraud", "ok"), a=a)
    assert evaluate(fitted(rows).model, [rows]).detection_rates["fraud"] > 0.7


def test_taps_let_a_program_read_an_earlier_row():
    x = normal(1500)
    rows = table(np.roll(x, 4) > 0, x=x)
    model = fitted(rows, schema=Schema(taps=3, tap_stride=2)).model
    assert "x[t-4]" in model.fields
    assert evaluate(model, [rows]).accuracy > 0.97


def test_large_values_with_small_differences_are_told_apart():
    steps = np.arange(600) % 3
    rows = table(steps == 2, time=1.7e12 + steps)
    assert evaluate(loads(dumps(fitted(rows).model)), [rows]).accuracy == 1


def mixed_records():
    for row, x in enumerate(normal(500)):
        colour = ("red", "green", None)[row % 3]
        late = {"added": row % 7} if row >= 330 else {}
        yield {"x": float(x), "colour": colour, "class": int(colour == "green")} | late


def test_categories_and_missing_values_are_learned_from():
    rows = decoded(*mixed_records(), labelled=True).batch
    assert evaluate(loads(dumps(fitted(rows).model)), [rows]).accuracy == 1


def test_the_model_depends_on_the_seed_but_not_on_batching_or_key_order():
    records = list(mixed_records())
    whole = decoded(*records, labelled=True).batch
    backwards = [dict(reversed(record.items())) for record in records]
    parts = [decoded(*backwards[at : at + 37], labelled=True).batch for at in range(0, 500, 37)]
    versions = [
        fitted(*batches, schema=Schema(taps=2), block_size=100, seed=seed).model.version
        for batches, seed in (([whole], 1), (parts, 1), ([whole], 2))
    ]
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize("block_size", [1, 2, 5000])
def test_two_rows_are_enough(block_size):
    rows = table(["a", "b"], x=[-1, 1])
    assert evaluate(fitted(rows, block_size=block_size).model, [rows]).accuracy == 1


def test_labels_that_share_a_key_are_one_class_in_the_form_first_seen():
    rows = replace(table([0, 1, 2], x=[1, 1, -1]), classes=[1, "1", "no", "unused"])
    assert fitted(rows).model.classes == (1, "no")


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([], "no rows"),
        ([table(["a", "a"], x=[1, 2])], "one class"),
        ([table(["a", "b"])], "no field"),
        ([table(range(257), x=range(257))], "more than 256 distinct labels"),
        ([table(["a", "b"], **{f"x{i}": [0, 1] for i in range(1025)})], "1,024 fields"),
    ],
)
def test_rows_that_cannot_be_learned_from_are_refused(batches, message):
    with pytest.raises(UserError, match=message):
        fitted(*batches)


@pytest.mark.parametrize(
    "option",
    [{"sampling": "all"}, {"block_size": 0}, {"block_size": 10**7}, {"seed": -1}],
)
def test_settings_out_of_range_are_refused(option):
    with pytest.raises(UserError, match=next(iter(option)).replace("_", "-")):
        PageSettings(**option)


def test_blocks_read_back_in_any_order_with_late_fields_as_zero():
    store = BlockStore(io.BytesIO(), 2)
    store.append(["b"], np.array([[1.0, 2, 3]]), np.int32([0, 1, 2]))
    store.append(["a", "b"], np.array([[40.0, 50], [4, 5]]), np.int32([3, 4]))
    store.flush()
    assert (len(store), store.fields) == (3, ("a", "b"))
    expected = {
        2: ([[50], [5]], [4]),
        1: ([[0, 40], [3, 4]], [2, 3]),
        0: ([[0, 0], [1, 2]], [0, 1]),
    }
    for block, content in expected.items():
        cells, labels = store.read(block)
        assert (cells[:, : len(labels)].tolist(), labels.tolist()) == content


def peak_bytes(batches):
    columns = {f"x{field}": column for field, column in enumerate(normal(20, 5000))}
    rows = (table(columns["x0"] > 0, **columns) for _ in range(batches))
    tracemalloc.start()
    try:
        train(rows, Schema(), PageSettings(block_selections=2))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_is_flat_from_one_size_to_ten_times_it():
    compile_kernels()
    assert peak_bytes(40) < 1.1 * peak_bytes(4)
