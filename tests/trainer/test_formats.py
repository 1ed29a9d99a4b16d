"""State directories of format 1, as a release left them. Digests may change; behaviour may not."""

import json
import shutil

import numpy as np
import pytest

from paretostream.model.file import loads
from paretostream.trainer.checkpoints.store import CheckpointStore
from tests.support.service import easy_records
from tests.support.training import Training
from tests.trainer.make_fixtures import FIXTURES, ROWS, STATES, fixture_log, probabilities


@pytest.fixture(params=STATES)
def name(request, tmp_path):
    shutil.copytree(FIXTURES / "format-1" / request.param, tmp_path, dirs_exist_ok=True)
    return request.param


def test_it_opens_whole_and_predicts_as_it_did(tmp_path, name):
    stored = loads(CheckpointStore(tmp_path).load().state.champion)
    with Training(tmp_path, fixture_log(name), **STATES[name]) as training:
        report, restored = training.catch_up(), training.trainer.learner.champion()
    assert (report.rows_learned, report.rows_rejected, report.test_rows) == (ROWS, 1, 40)
    expected = json.loads((tmp_path / "probabilities.json").read_text())
    for model in (stored, restored):
        np.testing.assert_allclose(probabilities(model), expected, atol=1e-6)


def test_it_goes_on_learning_and_takes_up_a_new_class(tmp_path, name):
    log, later = fixture_log(name), easy_records(3000, seed=2)
    for record in later[::4]:
        record.update({"x": record["y"] + 20, "class": "new"})
    log.send("rows", later, at=50_000)
    log.send("rows.test", later[:400])
    log.send("rows.labels", [{"id": "time passes", "class": "rare"}], at=99_000)
    with Training(tmp_path, log, **STATES[name]) as training:
        report = training.catch_up()
    waited = name == "late-labels"
    assert report.rows_learned == ROWS + len(later) + waited
    assert report.class_rows.get("late", 0) == waited
    assert report.test.dr["new"] > 0.9
