import errno
import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretostream.errors import UserError
from paretostream.model import file
from paretostream.model.explain.description import as_text, describe
from paretostream.model.explain.reasons import explain_rows
from paretostream.model.export.sql import to_sql
from paretostream.model.model import Decision
from paretostream.programs.instructions import REGISTERS, Source
from tests.support import models
from tests.support.models import batch_of, labels_of

FIXTURE = Path(__file__).parent / "fixtures" / "format-1.json"
RECORDS = [
    {"amount": 500, "card": {"country": "SE"}, "channel": "web"},
    {"amount": 500, "card": {"country": "NO"}, "channel": "web"},
    {"amount": 0, "zip": "07", "channel": "web"},
    {"amount": 250, "card": {"country": "SE"}, "channel": "shop"},
]


def changed(path, value):
    """The fixture with one value replaced."""
    content = parent = json.loads(FIXTURE.read_bytes())
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return json.dumps(content).encode()


def paths(value, path=()):
    members = enumerate(value) if isinstance(value, list) else ()
    for key, member in value.items() if isinstance(value, dict) else members:
        yield (*path, key)
        yield from paths(member, (*path, key))


def test_a_format_1_file_opens_and_answers_as_it_always_has():
    model = file.load(FIXTURE)
    expected = [[0.25, 0, -2], [0.25, 2.5, -2], [0.25, 3, -2], [0.25, 0, 2]]
    np.testing.assert_allclose(model.bids(batch_of(model, RECORDS)), expected, atol=1e-6)
    assert labels_of(model, RECORDS) == ["ok", "fraud", "fraud", 3]
    assert json.loads(file.dumps(model)) == json.loads(FIXTURE.read_bytes())
    assert model.version == "221cdf14ce584ef9"


@pytest.mark.parametrize("learner", models.LEARNERS)
def test_a_saved_model_bids_the_same_bit_for_bit(learner, tmp_path):
    model = models.trained(learner)
    file.save(model, tmp_path / "m.json")
    again, batch = file.load(tmp_path / "m.json"), batch_of(model, models.loans(200, 1))
    assert np.array_equal(again.bids(batch), model.bids(batch))
    assert (again.version, again.usage) == (model.version, model.usage)
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]


def test_saving_writes_through_a_link_and_into_a_pipe(tmp_path):
    model, link, pipe = file.load(FIXTURE), tmp_path / "latest.json", tmp_path / "pipe"
    link.symlink_to("v1.json")
    file.save(model, link)
    assert (tmp_path / "v1.json").read_bytes() == file.dumps(model)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        file.save(model, pipe)
        assert reader.read() == file.dumps(model)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(UserError, match="No space left"):
        file.save(file.load(FIXTURE), tmp_path / "m.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_objective_from_another_process_or_an_option_gives_the_same_version():
    model = replace(file.load(FIXTURE), decision=Decision())
    assert replace(model, decision=Decision("BALANCED".lower())).version == model.version


def test_the_version_follows_what_answers_and_not_the_layout_or_the_usage():
    model = file.load(FIXTURE)
    from_windows = b"\xef\xbb\xbf" + FIXTURE.read_bytes().replace(b"\n", b"\r\n")
    assert file.loads(from_windows).version == model.version
    assert file.loads(changed(["usage"], None)).version == model.version
    assert replace(model, symbionts=model.symbionts[1:], usage=None).version != model.version


def test_a_newer_format_is_refused_whatever_else_it_holds():
    with pytest.raises(UserError, match="format 2 and this release reads 1: upgrade"):
        file.loads(b'{"paretostream_model": 2, "hosts": []}')


@pytest.mark.parametrize(
    ("path", "value", "fault"),
    [
        (["symbionts", 0, "code", 0], "r0=x4@0", "field or register that is not there"),
        (["symbionts", 0, "code", 0], "r0=r8", "field or register that is not there"),
        (["symbionts", 0, "code", 0], "r8=1", "not an instruction"),
        (["symbionts", 0, "code", 0], "r0=x0==k2", "category k2"),
        (["symbionts", 0, "code", 0], "r0=1e39*1", "out of range"),
        (["symbionts", 0, "code", 0], "r0=x0>1e999", "out of range"),
        (["symbionts", 0, "code", 0], "r0=x0[1,1]", "no width"),
        (["symbionts", 0, "class"], 3, "unlisted class"),
        (["symbionts", 0, "class"], -1, ">= 0"),
        (["symbionts"], [], "length >= 1"),
        (["classes", 0], "3", "class is listed twice"),
        (["fields", 0], "zip", "field is listed twice"),
        (["categories", 0], "7", "category is listed twice"),
        (["codebook", "channel", 0], "shop", "category is listed twice"),
        (["decision", "offsets"], [0, 0], "offsets"),
        (["decision", "positive"], 3, "positive class"),
        (["calibration", "intercepts"], [[0, 0, 0]] * 2, "calibration"),
        (["calibration", "intercepts", 0], [0], "calibration"),
        (["calibration", "slope"], 1e200, "out of range"),
        (["usage", "wins"], [1], "usage"),
        (["usage", "trends", 0, 0], 4, "usage"),
        (["usage", "rows"], 0, "usage"),
        (["schema", "taps"], 10**9, "taps"),
        (["surprise"], 1, "unknown field"),
    ],
)
def test_a_damaged_file_is_refused_with_its_fault(path, value, fault):
    with pytest.raises(UserError, match=fault):
        file.loads(changed(path, value))


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"{}", b"a,b\n1,2\n", b"\x80\x04\x95", b'{"x":' * 10**5, b" " * (2**24 + 1)],
    ids=lambda data: repr(data[:8]),
)
def test_what_is_no_model_is_refused_by_name(data, tmp_path):
    (tmp_path / "m.json").write_bytes(data)
    with pytest.raises(UserError, match=r"m\.json: .*model"):
        file.load(tmp_path / "m.json")


def use(data):
    """Whatever loads must be safe for the kernels, and work in every command."""
    try:
        model = file.loads(data)
    except UserError:
        return
    for label, code in model.symbionts:
        limits = np.where(code["source"] >= Source.NUMBER, len(model.fields), REGISTERS)
        assert 0 <= label < len(model.classes)
        assert (code["index"] < limits).all() and (code["target"] < REGISTERS).all()
    found = explain_rows(model, batch_of(model, RECORDS))
    assert all(np.isfinite(a.winner.bid) for a in found)
    assert file.loads(file.dumps(model)).version in as_text(describe(model))
    assert models.exported(model)["predict"]({}) in model.classes
    with suppress(UserError):
        to_sql(model)


NUMBERS = r"-?(0|1|2\.5|3e38|1e-45|1e308|5e-324|1e999)"
INSTRUCTIONS = st.from_regex(
    rf"r[018](=|[-+*/]=|=(cos|log|exp|flip) )({NUMBERS}\*)?"
    rf"(1|r[0178]|x[0-4](@|>|<=){NUMBERS}|x[0-4]\[{NUMBERS},{NUMBERS}\]|x[0-4][=!]=(\?|k[0-2]))",
    fullmatch=True,
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@settings(max_examples=500)
@given(st.sampled_from(list(paths(json.loads(FIXTURE.read_bytes())))), JSON)
def test_fuzzed_values(path, value):
    use(changed(path, value))


@settings(max_examples=300)
@given(st.lists(INSTRUCTIONS, max_size=3))
def test_fuzzed_programs(code):
    use(changed(["symbionts", 1, "code"], code))


@settings(max_examples=300)
@given(st.integers(0, FIXTURE.stat().st_size), st.integers(0, 3), st.binary(max_size=3))
def test_fuzzed_bytes(start, cut, noise):
    data = FIXTURE.read_bytes()
    use(data[:start] + noise + data[start + cut :])
