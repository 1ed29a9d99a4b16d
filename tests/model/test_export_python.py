import ast
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretostream.model.export import reading
from paretostream.model.export.python import to_python
from paretostream.model.model import Decision
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from tests.support import models
from tests.support.models import HOSTILE, batch_of, exported, labels_of, written
from tests.support.rows import rows_of

SCALARS = st.one_of(
    st.sampled_from(
        [*models.VALUES, True, False, "x" * 300, "0" * 300, "1e999", "e\u0301", "\u00a07\t"]
    ),
    st.sampled_from([np.float32(0.1), np.int64(3), np.bool_(True), pd.NA, pd.NaT, "NaT"]),
    st.floats(),
    st.integers(),
    st.text("0123456789+-.eE naif?", max_size=6),
)
VALUES = st.one_of(SCALARS, st.lists(SCALARS, max_size=3), st.just(np.zeros((2, 3))))


@given(VALUES, VALUES, VALUES)
def test_records_are_typed_as_the_product_types_them(plain, nested, category):
    record = {"a": plain, "b": {"c": {"d": nested}}, "zip": category}
    batch = from_records([record], Schema(categorical=("zip",)), labelled=False).batch
    _, values = reading.read(record, ["a", "b.c.d", "zip", "absent"], ["zip"], {})
    assert [{name: v for name, v in values.items() if v is not None}] == rows_of(batch)


@pytest.mark.parametrize("seed", range(60))
def test_random_programs_bid_exactly_as_in_the_model(seed):
    model, records = models.drawn(seed), models.awkward_records()
    bids, expected = exported(model)["bids"], model.bids(batch_of(model, records))
    # A constant bid that another constant beats is left out.
    kept = np.array(bids(records[0])) != -3.4e38
    assert all(np.ptp(column) == 0 for column in expected.T[~kept])
    assert np.array_equal(np.array(list(map(bids, records)))[:, kept], expected[:, kept])


@pytest.mark.parametrize("learner", models.LEARNERS)
def test_trained_models_give_the_same_labels_and_probabilities(learner):
    model, records = models.trained(learner), models.loans(500, 1)
    module = exported(model)
    assert list(map(module["predict"], records)) == labels_of(model, records)
    probabilities = [list(module["probabilities"](record).values()) for record in records]
    expected = model.predict(batch_of(model, records)).probabilities
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)


def test_the_decision_moves_the_threshold():
    model = written([["r0=0*1"], ["r0=x0@0"]])
    careful = replace(model, decision=Decision("budget", (0.0, -2.0), 1, 0.01))
    assert [exported(model)["predict"]({"a": a}) for a in (0, 1, 2, 3)] == [0, 1, 1, 1]
    assert [exported(careful)["predict"]({"a": a}) for a in (0, 1, 2, 3)] == [0, 0, 0, 1]


def test_hostile_names_categories_and_labels_stay_text():
    programs = [[f"r0=x{place}==k{place}"] for place in range(len(HOSTILE))]
    programs[1] = ["r0=x1@0"]
    model = written(programs, HOSTILE, HOSTILE, classes=HOSTILE, codebook={HOSTILE[1]: HOSTILE})
    predict = exported(replace(model, learner='"""\nraise SystemExit'))["predict"]
    assert tuple(predict({text: text}) for text in HOSTILE) == HOSTILE
    assert all(line.isprintable() for line in to_python(model).split("\n"))


def test_labels_keep_their_types():
    classes = (1, "2", 2.5, False)
    model = written([[f"r0={n + 1}*x0>{n}"] for n in range(4)], classes=classes)
    predicted = [exported(model)["predict"]({"a": a}) for a in (1, 2, 3, 4)]
    assert repr(tuple(predicted)) == repr(classes)


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_the_module_runs_without_any_installed_package(learner, tmp_path):
    model, records = models.trained(learner), models.loans(20, 1)
    (tmp_path / "risk.py").write_text(to_python(model))
    script = f"import risk; print(list(map(risk.predict, {records!r})))"
    printed = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=tmp_path, text=True)
    assert ast.literal_eval(printed) == labels_of(model, records)


def test_a_program_longer_than_the_stack_is_deep():
    model = written([["r0=0.5*1"], ["r0+=x0@0", "r0=cos r0"] * 3000])
    record = {"a": 0.25}
    assert exported(model)["bids"](record) == model.bids(batch_of(model, [record]))[0].tolist()
