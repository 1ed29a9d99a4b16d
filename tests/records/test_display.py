import csv
import io

import pytest

from paretostream.records.display import csv_cell, printable, table


def read_back(text):
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize(
    "label", [-1, 2.0, "- 50000", "50000+", "<=50K", "-1e-3", 'a,"b"', "two\nlines", "می\u200cرود"]
)
def test_ordinary_label_comes_back_unchanged_from_csv(label):
    assert read_back(csv_cell(label)) == [[str(label)]]


@pytest.mark.parametrize("label", ["=1+1", "@SUM(A1)", "+cmd|' /c calc'!A0", "-2+3", " =A1"])
def test_formula_stays_text_in_a_spreadsheet(label):
    assert read_back(csv_cell(label)) == [[f"'{label}"]]


def test_control_characters_never_reach_a_terminal():
    assert printable("a\x1b[2J\n\u202e") == r"a\x1b[2J\n\u202e"
    assert csv_cell("\ta\x1b") == r"\ta\x1b"
    assert table([["\x07", "1"], ["日本", "22"]]) == "\\x07   1\n日本  22"
