import csv
import shutil
import signal
import subprocess
import sys
from statistics import median

import pytest

from paretostream.errors import UserError
from paretostream.experiments.plan import Plan
from paretostream.experiments.streaming import report as streaming
from paretostream.experiments.subsets import report as subsets

pytestmark = pytest.mark.usefixtures("small_data")


def rows_in(path, without=()):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    return [{name: row[name] for name in row if name not in without} for row in rows]


def figures_in(folder):
    names = {path.stem for path in folder.glob("*.png")}
    assert all(f"({name}.png)" in (folder / "report.md").read_text("utf-8") for name in names)
    return names


def test_subsets_writes_every_run_table_and_figure(tmp_path):
    text = subsets.reproduce(Plan(out=tmp_path, runs=2, scale=0.005))
    rows = rows_in(tmp_path / "runs.csv")
    assert len(rows) == 2 * 2 * (1 + 4)
    assert median(float(row["detection_rate"]) for row in rows) == 100
    assert median(float(row["false_positive_rate"]) for row in rows) == 0
    assert all(part in text for part in ("Table 5", "Table 6", "Table 8", "0.005 times"))
    assert figures_in(tmp_path) == {"table-8", *(f"figure-{number}" for number in range(1, 10))}


def test_streaming_writes_every_run_table_and_figure(tmp_path):
    text = streaming.reproduce(Plan(out=tmp_path, runs=1, scale=0.002, datasets=["shuttle"]))
    rows = rows_in(tmp_path / "runs.csv")
    assert len(rows) == 10 + 3 * 2
    assert {row["generation"] for row in rows if row["configuration"] != "default"} == {"60"}
    assert median(float(row["average_dr"]) for row in rows) == 100
    assert all(f"| Shuttle | {pair}P, {pair}N |" in text for pair in ("ag", "w01", "w05", "w10"))
    assert figures_in(tmp_path) == {f"figure-{number}" for number in range(2, 7)}
    assert len(rows_in(tmp_path / "traces.csv")) > 4 * 270


def test_only_dropped_or_damaged_runs_are_done_again(tmp_path, capsys):
    plan = Plan(
        out=tmp_path, runs=2, scale=0.002, datasets=["census"], configurations=["bat", "agN"]
    )
    streaming.reproduce(plan)
    first = rows_in(tmp_path / "runs.csv", without=["seconds"])
    shutil.rmtree(plan.runs_folder / "census" / "bat")
    (plan.runs_folder / "census" / "agN" / "1.json").write_text('{"trial":')
    capsys.readouterr()
    streaming.reproduce(plan)
    assert "3 runs to do; 1 found" in capsys.readouterr().err
    assert rows_in(tmp_path / "runs.csv", without=["seconds"]) == first


def test_an_interrupted_parallel_study_resumes_to_the_serial_results(tmp_path):
    command = [sys.executable, "-m", "paretostream", "reproduce", "subsets", "--dataset", "adult"]
    command += ["--runs", "4", "--scale", "0.05", "--jobs", "2", "--out", str(tmp_path / "two")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("2/32"))
        process.send_signal(signal.SIGINT)
        # The pipe closes only when the workers have gone too.
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0

    resumed = subprocess.run(command, capture_output=True, text=True, check=True)
    subsets.reproduce(Plan(out=tmp_path / "one", runs=4, scale=0.05, datasets=["adult"]))

    assert "; 0 found" not in resumed.stderr
    assert "Table 8" in resumed.stdout
    one, two = (rows_in(tmp_path / name / "runs.csv", ["seconds"]) for name in ("one", "two"))
    assert one == two


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"datasets": ["iris"]}, "--dataset takes one of kdd99, adult"),
        ({"configurations": ["w05P"]}, "--configuration takes one of rss-dss, dss-dss"),
        ({"scale": float("nan")}, "--scale"),
    ],
)
def test_unknown_choices_are_refused(tmp_path, option, message):
    with pytest.raises(UserError, match=message):
        subsets.reproduce(Plan(out=tmp_path, **option))
