"""Models for tests: written out, drawn at random, or trained on made-up loans."""

import random
from functools import cache

from paretostream.model.export.python import to_python
from paretostream.model.model import Calibration, Model, Symbiont
from paretostream.pagegp import training
from paretostream.pagegp.settings import PageSettings
from paretostream.programs.assembly import OP_SIGNS, assemble
from paretostream.records.cells import category_bits
from paretostream.records.decode import from_records
from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings

LEARNERS = ("default", "paper", "page-gp")
HOSTILE = (
    "o'clock'); DROP TABLE records; --",
    'say "hi" */ """ \\',
    "two\nlines\r\nimport os",
    "<img src=x onerror=alert(1)>",
    "{0} %s $$ `tick` \x1b[2J\u202e",
    "\u00e5\u65e5\u672c" * 6,
)
FIELDS = ("a", "b", "kind", "coded", "zip")
VALUES = (
    *(0, 1, -1, 2, 2.5, 7, -0.125, 0.1, 100, 1e-7, 3e-33, 123456.789, 2e20, -1e39, 10**15 + 1),
    *("x", "y", "unseen", " x ", "07", "7.0", "+1e2", ".5", "5.", "true", "False", "1.2.3"),
    *(None, "", "?", "NaN", "-inf"),
)


def written(programs, fields=("a", "b"), categories=(), labels=None, classes=None, **options):
    """By default each program bids for a class of its own."""
    labels = labels or range(len(programs))
    classes = classes or tuple(range(max(labels) + 1))
    bits = [category_bits(text) for text in categories]
    code = [assemble(program, len(fields), bits) for program in programs]
    return Model(
        classes=classes,
        fields=fields,
        known_fields=fields,
        symbionts=tuple(map(Symbiont, labels, code)),
        texts=dict(zip(bits, categories, strict=True)),
        **{"calibration": Calibration(1.0, ((0.0,) * len(classes),)), **options},
    )


def drawn(seed):
    """Six formulas from the whole instruction set and two scorecards, on FIELDS."""
    rng = random.Random(seed)
    programs = [[_instruction(rng) for _ in range(rng.randrange(24))] for _ in range(6)]
    programs += [[line for _ in range(12) for line in _term(rng)] for _ in range(2)]
    options = {"codebook": {"coded": ("y", "x")}, "schema": Schema(categorical=("zip",))}
    return written(programs, FIELDS, ("x", "y", "7"), learner="paper", **options)


def awkward_records(count=150):
    rng = random.Random(0)
    return [{name: rng.choice(VALUES) for name in FIELDS} for _ in range(count)]


def _condition(rng, fields):
    field, (low, high) = rng.choice(fields), rng.sample([-1, 0, 1, 2.5, 7], 2)
    category = rng.choice(["?", "k0", "k2" if FIELDS[field] == "zip" else "k1"])
    tests = [f">{low}", f"<={low}", f"[{low},{high}]", f"=={category}", f"!={category}"]
    return f"x{field}{rng.choice(tests)}"


def _instruction(rng):
    sources = [f"r{rng.randrange(3)}", f"x{rng.randrange(5)}@{rng.choice([0, 0, 2.5, -1])}"]
    source = rng.choice([*sources * 3, "1", _condition(rng, range(5))])
    scale = rng.choice(["", "", "", "", "-1*", "0.3*", "1e20*"])
    return f"r{rng.randrange(3)}{rng.choice(list(OP_SIGNS.values()))}{scale}{source}"


def _term(rng):
    fields = rng.sample(range(5), 2)
    first, *rest = (_condition(rng, fields) for _ in range(rng.randrange(1, 5)))
    weight = rng.randrange(-300, 300) / 100
    return [f"r1={first}", *(f"r1*={factor}" for factor in rest), f"r0+={weight}*r1"]


def loans(count, seed):
    """Risk follows debt, late payments and one country. Shoe size has no bearing on it."""
    rng, records = random.Random(seed), []
    for number in range(count):
        debt, late = round(rng.uniform(0, 100), 1), rng.randrange(6)
        country = rng.choice(["SE", "NO", "DK", "FI"] + ["IS"] * (seed > 0))
        risk = debt / 10 + late / 2 + 3 * (country == "DK") + rng.gauss(0, 0.5)
        record = {"id": number, "debt": debt, "late": late, "country": country}
        record |= {"shoe": rng.randrange(35, 48), rng.choice(["debt", "country"] + [""] * 30): None}
        record.pop("", None)
        records.append(record | {"class": "bad" if risk > 11 else "watch" if risk > 8 else "good"})
    return records


@cache
def trained(learner):
    batch = from_records(loans(3000, 0), Schema(), labelled=True).batch
    if learner == "page-gp":
        return training.train([batch], Schema(), PageSettings(block_selections=50)).model
    stream = Learner(Settings(profile=learner), Schema())
    stream.learn(batch)
    stream.finish()
    return stream.measured_champion()


def batch_of(model, records):
    return from_records(records, model.schema, labelled=False).batch


def labels_of(model, records):
    return [model.classes[index] for index in model.classify(batch_of(model, records))]


def exported(model):
    """The names that the model's exported Python defines."""
    names = {}
    exec(to_python(model), names)
    return names
