from dataclasses import replace
from itertools import product

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from paretostream.errors import UserError
from paretostream.model.export.sql import to_sql
from paretostream.model.model import Decision
from paretostream.model.symbolic.bidders import bidders
from paretostream.model.symbolic.scorecard import scorecard
from paretostream.records.schema import Schema
from tests.support import databases, models
from tests.support.models import HOSTILE, batch_of, labels_of, written

NEAR_TIE = 1e-4
IS_POSITIVE = [["r0=0*1"], ["r0=x0@0"]]


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgresql"])
def engine(request):
    if request.param == "postgresql":
        with databases.postgresql() as in_postgresql:
            yield in_postgresql
    else:
        yield getattr(databases, f"in_{request.param}")


def as_text(records):
    return pa.Table.from_pylist(
        [{name: None if v is None else str(v) for name, v in r.items()} for r in records]
    )


def predictions(engine, model, table, **options):
    with engine(table) as run:
        return [label for (label,) in run(to_sql(model, **options))]


def bids_query(model):
    layers, _ = to_sql(model).split("-- The highest bid wins")
    names = ", ".join(f'"{bidder.label} bid"' for bidder in bidders(model))
    return f"{layers} SELECT {names} FROM ps_bids"


def test_random_formulas_bid_exactly_and_scorecards_nearly_as_in_the_model(engine):
    records = models.awkward_records()
    with engine(as_text(records)) as run:
        for seed in range(30):
            model = models.drawn(seed)
            labels = np.array([bidder.label for bidder in bidders(model)])
            expected = model.bids(batch_of(model, records))[:, labels]
            bids = np.array(run(bids_query(model)), float)
            sums = np.array([scorecard(bidder.bid) is not None for bidder in bidders(model)])
            np.testing.assert_array_equal(bids[:, ~sums], expected[:, ~sums], f"seed {seed}")
            np.testing.assert_allclose(bids, expected, 1e-7, 1e-5, err_msg=f"seed {seed}")


@pytest.mark.parametrize("learner", models.LEARNERS)
@pytest.mark.parametrize("columns", ["text", "numbers", "--typed"])
def test_trained_models_give_the_same_labels(engine, learner, columns):
    model, records = models.trained(learner), models.loans(400, 1)
    table = as_text(records) if columns == "text" else pa.Table.from_pylist(records)
    found = np.array(predictions(engine, model, table, typed=columns == "--typed"))
    best = np.sort(model.bids(batch_of(model, records)))
    clear = (best[:, -1] - best[:, -2] > NEAR_TIE) | (learner != "default")
    assert clear.mean() > 0.98
    assert found[clear].tolist() == np.array(labels_of(model, records))[clear].tolist()


def test_every_short_text_is_a_number_just_when_the_product_says_so(engine):
    texts = ["".join(marks) for size in range(6) for marks in product("1-.eE", repeat=size)]
    texts += ["+1", "1e+2", "+-1", "1+", "0x1F", "1_000", "1 2", "2024-01-02", "TRUE", "Infinity"]
    # These are beyond a double.
    texts = [text for text in texts if not text.lower().endswith("e111")]
    records = [{"a": text} for text in texts]
    model = written([["r0=0.5*1"], ["r0=x0>-1e300"], ["r0=x0==?"]])
    assert predictions(engine, model, as_text(records)) == labels_of(model, records)


@pytest.mark.parametrize("typed", [False, True])
def test_nan_and_infinity_are_missing(engine, typed):
    model, table = written([["r0=0.5*1"], ["r0=x0>0"]]), pa.table({"a": [np.nan, np.inf, None, 1]})
    assert predictions(engine, model, table, typed=typed) == [0, 0, 0, 1]


def test_booleans_are_numbers(engine):
    assert predictions(engine, written(IS_POSITIVE), pa.table({"a": [False, True]})) == [0, 1]


def test_numbers_in_a_categorical_field_match_by_value(engine):
    categories = ("7", "2.5", str(2**60 + 1), "x" * 256)
    programs = [["r0=0.5*1"], *([f"r0=x0==k{n}"] for n in range(4))]
    model = written(programs, ("a",), categories, schema=Schema(categorical=("a",)))
    table = pa.table({"a": ["07", "7.0", "2.50", str(2**60 + 1), str(2**60), "x" * 300, "8"]})
    assert predictions(engine, model, table) == [1, 1, 2, 3, 0, 4, 0]


def test_accents_match_whether_composed_or_not(engine):
    model = written([["r0=0.5*1"], ["r0=x0==k0"]], categories=("Malm\u00f6",))
    table = pa.table({"a": ["Malm\u00f6", "Malmo\u0308", "Malmo"]})
    assert predictions(engine, model, table) == [1, 1, 0]


def test_the_decision_moves_the_threshold_and_the_first_class_wins_a_tie(engine):
    model, table = written(IS_POSITIVE), pa.table({"a": [0, 1, 2, 3]})
    careful = replace(model, decision=Decision("budget", (0.0, -2.0), 1, 0.01))
    assert predictions(engine, model, table) == [0, 1, 1, 1]
    assert predictions(engine, careful, table) == [0, 0, 0, 1]


def test_hostile_names_categories_and_labels_stay_text(engine):
    programs = [[f"r0=x{place}==k{place}"] for place in range(len(HOSTILE))]
    programs[1] = ["r0=x1@0"]
    model = written(programs, HOSTILE, HOSTILE, classes=HOSTILE, codebook={HOSTILE[1]: HOSTILE})
    table = pa.table({name: [t if t == name else None for t in HOSTILE] for name in HOSTILE})
    with engine(table, HOSTILE[1]) as run:
        rows = run(to_sql(model, HOSTILE[1], [HOSTILE[2]]))
    assert rows == [(text if text == HOSTILE[2] else None, text) for text in HOSTILE]


def test_fields_may_have_the_names_that_the_query_gives_its_own_columns(engine):
    names = ("t1", "T1 raw", "1 bid", "prediction", "t1 as text", "select")
    model = written([["r0=5.5*1"], [f"r0+=x{n}@0" for n in range(6)]], names)
    table = pa.table({name: [1, int(name != "t1")] for name in names})
    assert predictions(engine, model, table) == [1, 0]


def test_a_table_without_a_column_that_the_model_reads_is_an_error(engine):
    with pytest.raises(Exception, match="column"):
        predictions(engine, written(IS_POSITIVE), pa.table({"b": [1]}))


def test_a_model_that_reads_nothing_answers_for_each_row(engine):
    model = written([["r0=1"], ["r0=2*1"]], classes=("no", 2.5))
    assert predictions(engine, model, pa.table({"b": [1, 2]})) == ["2.5", "2.5"]


def test_the_longest_program_that_a_learner_makes(engine):
    model = written([["r0=0*1"], ["r0-=x0@0", "r0*=x1@0"] * 132])
    table = pa.table({"a": [1.0, -1.0], "b": [0.5, 0.5]})
    with engine(table) as run:
        assert sorted(run(to_sql(model, keep=["a"]))) == [(-1, 1), (1, 0)]


def test_without_kept_columns_duckdb_answers_a_long_formula_in_the_tables_order():
    model = written([["r0=0*1"], ["r0+=x0@0"] * 60])
    signs = np.random.default_rng(0).choice([-1.0, 1.0], 150_000)
    found = predictions(databases.in_duckdb, model, pa.table({"a": signs}))
    assert np.array_equal(found, signs > 0)


def test_yes_and_no_that_duckdb_has_made_booleans_still_match(tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\nYes,1\nNo,2\n,3\n")
    model = written([["r0=0.5*1"], ["r0=x0==k0"], ["r0=x0==k1"]], categories=("Yes", "No"))
    with duckdb.connect() as connection:
        connection.read_csv(str(tmp_path / "rows.csv")).create("records")
        assert connection.table("records").types[0] == "BOOLEAN"
        assert connection.execute(to_sql(model)).fetchall() == [(1,), (2,), (0,)]


def test_text_with_a_nul_is_refused():
    with pytest.raises(UserError, match="NUL"):
        to_sql(written(IS_POSITIVE, classes=("a", "b\0")))
