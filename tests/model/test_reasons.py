from dataclasses import replace

import msgspec
import pytest

from paretostream.model.explain import deciding
from paretostream.model.explain.reasons import explain_rows
from paretostream.model.model import Decision
from tests.support import models
from tests.support.models import batch_of, labels_of, written

FRAUD = ["r0+=-1*1", "r0+=3*x0>100", "r0+=x1!=k0", "r0+=0.5*x2[0,10]"]


def fraud_model():
    programs, fields = [["r0=0.5*1"], ["r0=-9*x0>0"], FRAUD], ("amount", "country", "age")
    return written(programs, fields, ("SE",), [0, 1, 1], ("ok", "fraud"))


def explained(model, *records):
    return msgspec.to_builtins(explain_rows(model, batch_of(model, records)))


def test_the_winner_the_runner_up_and_the_values_that_decided():
    (found,) = explained(fraud_model(), {"amount": 500, "country": "XX", "age": 0})
    assert found == {
        "winner": {
            "label": "fraud",
            "symbiont": 3,
            "bid": 3,
            "terms": [
                {"rule": "+3.00 if amount > 100", "points": 3},
                {"rule": "-1.00 always", "points": -1},
                {"rule": '+1.00 if country is not "SE"', "points": 1},
            ],
        },
        "runner_up": {
            "label": "ok",
            "symbiont": 1,
            "bid": 0.5,
            "terms": [{"rule": "+0.50 always", "points": 0.5}],
        },
        "fields": [
            {"name": "amount", "value": 500, "effect": 3},
            {"name": "country", "value": "XX", "effect": 1},
        ],
    }


def test_a_value_that_is_missing_or_earns_no_points_can_decide():
    (found,) = explained(fraud_model(), {"country": "SE", "age": 10})
    assert found["winner"]["label"] == "ok"
    assert found["fields"][0] == {"name": "amount", "value": None, "effect": 2.5}


def test_under_a_budget_the_winner_may_have_the_lower_bid():
    model = replace(fraud_model(), decision=Decision("budget", (0.0, -5.0), 1, 0.01))
    (found,) = explained(model, {"amount": 500})
    assert [found[who]["label"] for who in ("winner", "runner_up")] == ["ok", "fraud"]


def test_with_one_bidding_class_there_is_no_runner_up():
    (found,) = explained(written([["r0=x0@0"]], classes=("ok", "never")), {"a": 1})
    assert found["runner_up"] is None


@pytest.mark.parametrize("learner", models.LEARNERS)
def test_explanations_agree_with_the_answers_however_rows_are_sliced(learner, monkeypatch):
    model, records = models.trained(learner), models.loans(100, 1)
    found = explained(model, *records)
    assert [row["winner"]["label"] for row in found] == labels_of(model, records)
    for row, record in zip(found, records, strict=True):
        assert row["winner"]["bid"] >= row["runner_up"]["bid"]
        assert all(field["value"] == record[field["name"]] for field in row["fields"])
        if learner == "default":
            points = sum(term["points"] for term in row["winner"]["terms"])
            assert points == pytest.approx(row["winner"]["bid"], abs=1e-3)
    assert sum(row["fields"][0]["effect"] > 0 for row in found) > len(found) / 2
    monkeypatch.setattr(deciding, "TRIAL_CELLS", 2000)
    assert explained(model, *records) == found
