import csv
import json

import duckdb
import pytest

from paretostream.errors import UserError
from tests.support import models
from tests.support.commands import run


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, records = tmp_path_factory.mktemp("loans"), models.loans(2000, 0)
    with (folder / "loans.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, records[0])
        writer.writeheader()
        writer.writerows(records)
    run("train", folder / "loans.csv", "--model", folder / "m.json")
    return folder / "m.json", folder / "loans.csv"


def test_a_csv_becomes_an_explanation_and_code_that_answers_as_predict_does(files):
    model, data = files
    assert 'country is "DK"' in run("explain", model).replace("is not", "is")
    answers = list(csv.DictReader(run("predict", model, data).splitlines()))
    module = {}
    exec(run("export", model, "--to", "python"), module)
    rows = list(csv.DictReader(data.read_text().splitlines()))
    assert list(map(module["predict"], rows)) == [answer["prediction"] for answer in answers]
    with duckdb.connect() as connection:
        connection.read_csv(str(data)).create("loans")
        query = run("export", model, "--to", "sql", "--table", "main.loans", "--keep", "id,class")
        found = connection.execute(query).fetchall()
    for (number, label, prediction), row in zip(found, rows, strict=True):
        *_, second, first = sorted(module["bids"](row))
        assert (str(number), label) == (row["id"], row["class"])
        assert prediction == answers[number]["prediction"] or first - second < 1e-4


def test_fields_can_be_ranked_on_other_rows(files, tmp_path):
    model, _ = files
    rows = (f"{n},50,3,{'DK' if n % 2 else 'SE'},40,good\n" for n in range(99))
    (tmp_path / "rows.csv").write_text("id,debt,late,country,shoe,class\n" + "".join(rows))
    rankings = (
        json.loads(run("explain", model, "--json", *options))["fields"]
        for options in ([], ["--data", tmp_path / "rows.csv"])
    )
    assert [ranking[0]["name"] for ranking in rankings] == ["debt", "country"]


def test_options_of_sql_are_refused_for_python(files):
    with pytest.raises(UserError, match="need --to sql"):
        run("export", files[0], "--to", "python", "--keep", "id")
