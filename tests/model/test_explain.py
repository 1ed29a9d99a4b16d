from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from paretostream.model.explain.description import as_text, describe
from paretostream.model.explain.usage import SAMPLE_ROWS, balanced_sample, measured
from paretostream.model.model import Decision, Usage
from paretostream.records.batch import Batch
from paretostream.records.schema import Schema
from tests.support import models, printed
from tests.support.models import HOSTILE, batch_of, written
from tests.support.rows import rows_of


def lines(*program, **options):
    model = written([["r0=x1@0"], program], categories=("SE", "NO"), **options)
    return describe(model).classes[1].symbionts[0].lines


def numbers(description):
    return [[symbiont.number for symbiont in text.symbionts] for text in description.classes]


@pytest.mark.parametrize("learner", models.LEARNERS)
def test_what_is_printed_computes_what_the_model_computes(learner):
    model = models.trained(learner)
    text, batch = as_text(describe(model, idle=True)), batch_of(model, models.loans(300, 1))
    for row, bids in zip(rows_of(batch), model.bids(batch), strict=True):
        read = printed.class_bids(text, row)
        assert max(read.values()) == pytest.approx(bids.max(), abs=1e-4)
        for label, bid in read.items():
            assert bid == pytest.approx(bids[model.classes.index(label)], abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_random_scorecards_are_printed_as_they_compute(seed):
    model = models.drawn(seed)
    model = replace(model, symbionts=model.symbionts[6:], codebook={})
    text, batch = as_text(describe(model)), batch_of(model, models.awkward_records())
    read = [list(printed.class_bids(text, row).values()) for row in rows_of(batch)]
    np.testing.assert_allclose(read, model.bids(batch)[:, 6:], atol=1e-5)


def test_a_scorecard_reads_in_the_users_words():
    program = ["r1=x0>120", "r1*=x1==k0", "r0+=2.3*r1", "r0+=-11*x0[60,20]", "r0+=0.5*1"]
    assert lines(*program, "r0+=0.125*x1!=?", fields=("amount (EUR)", "card.country")) == [
        " +0.50 always",
        "-11.00 if `amount (EUR)` < 20..60",
        "+0.125 if card.country is not missing",
        ' +2.30 if card.country is "SE" and `amount (EUR)` > 120',
    ]


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        (["x0>1", "x0>2"], "+1.00 if a > 2"),
        (["x0[0,1]", "x0>1", "x0!=?"], "+1.00 if a > 1"),
        (["x0[0,1]", "x0[0,1]"], "+1.00 if a > 0..1 and a > 0..1"),
        (["x0!=k1", "x0==k0"], '+1.00 if a is "SE"'),
        (["x0>2", "x0[2,0]"], "+0.00 always"),
        (["x0==k0", "x0==k1"], "+0.00 always"),
    ],
)
def test_conditions_that_add_nothing_and_lines_that_cannot_apply_are_left_out(factors, expected):
    assert lines("r1=1", *(f"r1*={factor}" for factor in factors), "r0+=r1") == [expected]


def test_lines_with_the_same_conditions_are_one():
    assert lines("r0+=0.1*x0>1", "r0+=x0>2", "r0+=0.2*x0>1", "r0+=-1*x0>2") == ["+0.30 if a > 1"]


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (["r3=exp x1@0", "r0+=x0@0", "r0*=1", "r0-=r5"], ["bid = a"]),
        (["r1=cos r1", "r1+=r1", "r0+=x0@100", "r0/=r1"], ["bid = (a - 100) / 2"]),
        (["r0+=x0@0", "r0-=x0@0", "r0-=x1@0"], ["bid = -b"]),
        (
            ["r1=cos x0@0", "r0=cos x0@0", "r0-=x1@0", "r0*=r1"],
            ["t1 = cos(a)", "bid = (t1 - b) * t1"],
        ),
        (["r1+=x0@0", "r1+=x1@0", "r0+=x0@0", "r0-=r1"], ["bid = a - (a + b)"]),
        (["r0+=x0@0", "r0=flip x1@0"], ["bid = -a if a < b else a"]),
        (["r0+=x0@0", "r0*=x1[60,20]"], ["bid = a * (b < 20..60)"]),
        (["r0+=x0@0", "r0/=r0", "r0*=3*1"], ["bid = 3 if a != 0 else 0"]),
    ],
)
def test_formulas_are_simplified_and_name_their_shared_parts(program, expected):
    assert lines(*program) == expected


def test_page_based_programs_print_as_a_test_of_their_output():
    for text in describe(models.trained("page-gp")).classes:
        assert " > 0 else -" in text.symbionts[0].lines[-1]


def test_copies_and_beaten_constants_are_never_shown():
    programs = [["r0=1"], ["r0=2*1"], ["r0=x0@0"], ["r1=x1@0", "r0+=x0@0"], ["r0=0*1"]]
    description = describe(written(programs, labels=[0, 0, 1, 1, 2]), idle=True)
    assert numbers(description) == [[2], [3], []]
    assert "Class 2 never wins." in as_text(description)


def test_symbionts_that_won_no_row_are_left_out_unless_their_class_won_none():
    programs = [["r0=x0@0"], ["r0=x1@5"], ["r0=x0@1"], ["r0=x0@2"]]
    model = written(programs, labels=[0, 0, 1, 1], usage=Usage(10, (10, 0, 0, 0), (1, 0)))
    assert numbers(describe(model)) == [[1], [3, 4]]
    assert [field.name for field in describe(model).fields] == ["a"]
    assert "left out (1)" in describe(model).notes[-1]
    assert numbers(describe(model, idle=True)) == [[1, 2], [3, 4]]


def test_fields_are_ranked_by_how_much_they_matter():
    ranked = {field.name: field.importance for field in describe(models.trained("default")).fields}
    assert next(iter(ranked)) == "debt"
    assert min(ranked["late"], ranked["country"]) > 0.1 > 0.03 > ranked.get("shoe", 0)


def test_usage_counts_wins_and_changed_answers():
    model = written([["r0=0.5*1"], ["r0=x0>0"], ["r0=0.1*x1>0"]], labels=[0, 1, 1])
    usage = measured(model, Batch(("a", "b"), np.array([np.arange(1000) - 499.0] * 2))).usage
    assert (usage.rows, usage.wins, usage.changes[1]) == (1000, (500, 500, 0), 0)
    assert usage.changes[0] == pytest.approx(500, abs=50)


def test_trends_say_which_way_fields_push_and_name_no_text_that_the_model_does_not():
    program = ["r0+=x0[0,100]", "r0+=-9*x1==k0", "r0+=0.1*x2@0"]
    options = {"classes": ("ok", "bad"), "codebook": {"size": ("S", "L")}}
    model = written([["r0=0.65*1"], program], ("debt", "country", "size"), ("SE",), **options)
    records = [
        {"debt": debt, "country": country, "size": size}
        for debt, country, size in product(range(0, 101, 10), ["SE", "secret"], "SL")
    ]
    fields = describe(measured(model, batch_of(model, records))).fields
    assert {field.name: field.trend for field in fields} == {
        "debt": '"bad" for 0% at 0, 50% at 100',
        "country": '"bad" for 0% if "SE", 50% if any other',
        "size": '"bad" for 23% if "S", 27% if "L"',
    }


def test_two_classes_of_which_one_bids_nothing_are_told_apart_by_a_threshold():
    decision = Decision("accuracy", (0.25, -1.0))
    model = written([[], ["r0=x0>0"]], classes=("ok", "fraud"), decision=decision)
    assert describe(model).decision.startswith('The answer is "fraud" if its bid is above 1.25,')
    model = written([["r0=x0>0", "r0-=0.5*1"], []], classes=("fraud", "ok"))
    description = describe(measured(model, batch_of(model, [{"a": 0}, {"a": 1}] * 9)))
    assert description.decision.startswith('The answer is "fraud" if its bid is at least 0,')
    assert description.fields[0].trend == '"fraud" for 0% at 0, 100% at 1'


def test_a_sample_spans_the_stream_weighs_classes_equally_and_ignores_batching():
    labels = (np.arange(50_000) % 5000 == 0).astype(np.int32)
    rows = Batch(("a",), np.arange(50_000.0)[np.newaxis], {}, ("common", "rare"), labels)
    (sample,), (again,) = (balanced_sample(rows.slices(n), ("a",)).cells for n in (50_000, 777))
    common, rare = sample.reshape(2, SAMPLE_ROWS // 2)
    assert np.array_equal(sample, again)
    assert set(rare) == set(range(0, 50_000, 5000))
    assert np.diff([0, *common, 50_000]).max() < 100


def test_the_decision_and_taps_are_spelled_out():
    decision, schema = Decision("budget", (0.0, -1.5), 1, 0.001), Schema(taps=2)
    options = {"classes": ("ok", "fraud"), "decision": decision, "schema": schema}
    description = describe(written([["r0=x0@0"], ["r0=x1@0"]], ("a", "a[t-1]"), **options))
    assert '-1.5 to that of "fraud"' in description.decision
    assert 'false alarms of "fraud" within 0.1%' in description.decision
    assert any("rows earlier" in note for note in description.notes)


def test_hostile_text_cannot_add_lines_or_steer_the_terminal():
    programs = [[f"r0=x{place}==k{place}"] for place in range(len(HOSTILE))]
    text = as_text(describe(written(programs, HOSTILE, HOSTILE, classes=HOSTILE)))
    assert all(line.isprintable() for line in text.split("\n"))
    assert r'  +1.00 if `two\nlines\r\nimport os` is "two\nlines\r\nimport os"' in text.split("\n")
