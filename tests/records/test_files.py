import gzip
import json
import re
from unicodedata import normalize

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paretostream.errors import UserError
from paretostream.records.files.reading import read_batches, read_lines
from paretostream.records.schema import Schema
from tests.support.rows import decoded, labels_of, read, rows_of

ROWS = [{"size": n + 0.5, "age": n, "town": f"Umeå {n % 3}"} for n in range(12)]
LABELS = [n % 2 for n in range(12)]
RECORDS = [row | {"class": label} for row, label in zip(ROWS, LABELS, strict=True)]
CLEAN = "size,age,town,class\n" + "".join(",".join(map(str, r.values())) + "\n" for r in RECORDS)
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Claims, 2024\n\n" + CLEAN,
    "padded title": "Claims,,,\nExported,today,,\n,,,\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n3.5", "\n\n   \n,,,\n , , , \n3.5") + ",,,\n\n",
    "padded cells": CLEAN.replace(",", "  , "),
    "spaces before quotes": re.sub(r"([^,\n]+)", r'"\1"', CLEAN).replace(",", ", "),
    "reordered": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "unnamed index": "," + CLEAN.rstrip().replace("\n", "\n7,"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "label in capitals": CLEAN.replace("class", "CLASS"),
    "decomposed accents": normalize("NFD", CLEAN),
    "full-width digits": CLEAN.replace("1.5", "\uff11.\uff15"),
    "JSON lines": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "JSON array": json.dumps(RECORDS, indent=2),
}


def saved(folder, content, name="rows [1].txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("form", SAVED)
def test_file_as_people_save_it_gives_the_clean_rows_read_or_produced(form, tmp_path):
    path = saved(tmp_path, SAVED[form])
    produced = decoded(*(line for lines in read_lines(path) for line in lines), labelled=True)
    for batch in (read(path), produced.batch):
        assert rows_of(batch) == ROWS
        assert labels_of(batch) == list(map(repr, LABELS))


@pytest.mark.parametrize("text", [CLEAN, LINES])
@pytest.mark.parametrize("name", ["rows.gz", "ROWS.GZ"])
def test_gzip_is_read(text, name, tmp_path):
    assert rows_of(read(saved(tmp_path, gzip.compress(text.encode()), name))) == ROWS


def test_csv_labels_are_numbers_only_where_they_would_be_written_back_the_same(tmp_path):
    texts = ["1", "-1", "2.0", "007", "- 50000", "yes", "true", "+1", "-0", "0.50", "1e3"]
    path = saved(tmp_path, "x,y\n" + "".join(f"1,{text}\n" for text in texts))
    expected = list(map(repr, [1, -1, 2.0, *texts[3:]]))
    assert labels_of(read(path, label="y")) == expected
    [lines] = read_lines(path, "y")
    assert labels_of(decoded(*lines, labelled=True, label="y").batch) == expected


def test_model_reads_its_columns_in_any_letter_case_and_no_others(tmp_path):
    path = saved(tmp_path, CLEAN.replace("size,age", "SIZE,Notes"))
    batch = read(path, labelled=False, only=("size",))
    assert rows_of(batch) == [{"size": row["size"]} for row in ROWS]


def test_row_of_missing_values_is_a_row(tmp_path):
    path = saved(tmp_path, "a,b,c\n1,2,3\n?,NaN,?\n,,5\n")
    assert rows_of(read(path, labelled=False, only=("a",))) == [{"a": 1}, {}, {}]


def test_addresses_and_categorical_columns_are_not_taken_for_thousands(tmp_path):
    path = saved(tmp_path, 'ip,ports,class\n192.168.100.200,"80,443",a\n')
    batch = read(path, categorical=("ports",))
    assert rows_of(batch) == [{"ip": "192.168.100.200", "ports": "80,443"}]
    [[line]] = read_lines(path, categorical=("ports",))
    assert json.loads(line)["ports"] == "80,443"


@pytest.mark.parametrize("text", [CLEAN, LINES])
def test_where_keeps_the_matching_rows(text, tmp_path):
    batch = read(saved(tmp_path, text), where=(("town", "Umeå 1"), ("class", "0")))
    assert [row["age"] for row in rows_of(batch)] == [4, 10]


def test_pattern_that_matches_no_column_is_pointed_out(tmp_path, capsys):
    read(saved(tmp_path, CLEAN), ignore=("twon", "si*"))
    assert capsys.readouterr().err == "warning: --ignore 'twon' matches no column\n"


def test_true_minus_sign_is_a_minus(tmp_path):
    path = saved(tmp_path, "a;b;class\n\u22121,5;a\u2212b;x\n")
    assert rows_of(read(path)) == [{"a": -1.5, "b": "a\u2212b"}]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (CLEAN.replace(",3,", ",n/a,"), "row 5: 'age' seems to hold numbers, but 'n/a'"),
        (LINES.replace(": 3,", ': "#N/A",'), "row 4: 'age' seems to hold numbers, but '#N/A'"),
        (CLEAN.replace(".5", " kg"), "row 2: 'size' seems to hold numbers, but '0 kg'"),
        (CLEAN.replace(".5", "%"), "row 2: 'size' seems to hold numbers, but '0%'"),
    ],
)
def test_text_among_numbers_is_pointed_out_once(text, warning, tmp_path, capsys):
    read(saved(tmp_path, text))
    [line] = capsys.readouterr().err.splitlines()
    assert warning in line
    list(read_lines(saved(tmp_path, text)))
    assert capsys.readouterr().err == f"{line}\n"
    read(saved(tmp_path, text), categorical=("age", "size"))
    read(saved(tmp_path, CLEAN.replace(".5", "th")))
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_categories_that_come_and_go_keep_their_text_in_every_chunk(suffix, tmp_path):
    towns = [f"town {n // 700}" if n % 5 else [None, "7"][n % 2] for n in range(250_000)]
    table = pa.table({"n": range(len(towns)), "town": towns, "class": ["a"] * len(towns)})
    write = pyarrow.csv.write_csv if suffix == "csv" else pyarrow.parquet.write_table
    write(table, tmp_path / "rows")
    batches = read_batches(tmp_path / "rows", Schema(), labelled=True, only=("town",))
    found = [row.get("town") for batch in batches for row in rows_of(batch)]
    assert found == [7 if town == "7" else town for town in towns]


def test_long_text_repeated_in_parquet_is_never_written_out_for_each_row(tmp_path):
    text = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 500_000])
    pyarrow.parquet.write_table(pa.table({"a": text}), tmp_path / "rows", store_schema=False)
    before = pa.default_memory_pool().total_bytes_allocated()
    assert len(read(tmp_path / "rows", labelled=False)) == 2000
    assert pa.default_memory_pool().total_bytes_allocated() - before < 50 << 20


MANY = "a,class\n" + "1,x\n" * 400_000
UNREADABLE = {
    "the file is empty": "\n",
    "row 14: 2 cells, where the header has 4": CLEAN + "1,2\n",
    "row 16: 5 cells": "Title\n\n" + CLEAN + "1,2,3,4,5\n",
    "row 400002: 3 cells": MANY + "1,2,3\n",
    "row 15: no label in the field 'class'": CLEAN + "\n1,2,x,\n",
    "row 14: a quote is never closed": CLEAN + '1,2,x,"a\n1,2,x,b\n',
    "row 2: not UTF-8": CLEAN.encode("cp1252"),
    "row 400002: not UTF-8": MANY.encode() + b"1,\xe5\n",
    "row 1: not UTF-8": CLEAN.encode("utf-16"),
    "row 1: longer than 1 MiB": "a" * (3 << 20),
    "row 400002: longer than 1 MiB": MANY + "1," + "x" * (3 << 20),
    "row 14: column 'age': '1,234' seems to have thousands": CLEAN + '1,"1,234",x,0\n',
    "row 2: column 'a': '1.234,5' seems to have thousands": "a;class\n1.234,5;x\n",
    "row 3: column 'a': the point in '1.234'": "a;class\n" + "999;x\n1.234;y\n" * 6,
    "row 14: column 'size': '(3.50)' seems to be an amount": CLEAN + "(3.50),1,x,0\n",
    "row 14: column 'size': '$3.50' seems to be an amount": CLEAN + " $3.50,1,x,0\n",
    "row 3: column 'a': '3,50-' seems to be an amount": "a;class\n1;x\n3,50-;x\n",
    "row 14: totals": CLEAN + "Total,66,,1\n",
    "row 2: units or a second header": CLEAN.replace("\n", "\ncm,years,,-\n", 1),
    "no column 'class' with the labels; give --label one of 'a', 'y'": "a,y\n1,2\n",
    "the header names 'a' twice": "a,a,class\n1,2,3\n",
    "the columns 'Class', 'CLASS' could each be 'class'": "Class,CLASS\n1,2\n",
    "more than 1,024 columns": ",".join(f"c{n}" for n in range(1025)) + "\n",
    "a workbook": b"PK\x03\x04...",
    "Parquet": b"PAR1 and then nothing",
    "over 16 MiB; save it as JSON lines": "[{}," + " " * (17 << 20),
    "row 13: longer than 1 MiB": LINES + '{"a":"' + "x" * (3 << 20),
    "row 13: not valid JSON": LINES + "{oops\n",
    "row 60001: no label": '{"a":1,"class":1}\n' * 60_000 + '{"a":1}\n',
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_unreadable_file_gets_one_line_with_the_file_row_and_cause(cause, tmp_path):
    path = saved(tmp_path, UNREADABLE[cause])
    with pytest.raises(UserError) as refusal:
        read(path)
    [line] = str(refusal.value).splitlines()
    assert line.startswith(f"{path}: ")
    assert cause in line


@pytest.mark.parametrize("as_array", [False, True])
def test_json_file_with_as_many_fields_as_it_may_have_loses_none(as_array, tmp_path):
    records = [f'{{"f{n % 1024}":1,"y":1}}' for n in range(9000)]
    text = f"[{','.join(records)}]" if as_array else "\n".join(records)
    batches = read_batches(saved(tmp_path, text), Schema(label="y"), labelled=True)
    assert sum((batch.cells == 1).sum() for batch in batches) == len(records)


def test_truncated_gzip_is_refused_rather_than_read_in_part(tmp_path):
    path = saved(tmp_path, gzip.compress(MANY.encode())[:-200], "rows.csv.gz")
    with pytest.raises(UserError, match=r"(?i)truncated"):
        read(path)


@pytest.mark.parametrize(("text", "rows"), [(MANY, 400_000), (LINES * 2000, 24_000)], ids="cj")
def test_long_file_comes_in_several_batches_without_losing_a_row(text, rows, tmp_path):
    sizes = list(map(len, read_batches(saved(tmp_path, text), Schema(), labelled=True)))
    assert len(sizes) > 1
    assert sum(sizes) == rows


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(SAVED)),
    st.integers(0, 300),
    st.integers(0, 300),
    st.text('",;\n\r\0\\ x', max_size=4) | st.text(max_size=3),
)
def test_damaged_file_is_read_or_refused_by_name(tmp_path, form, at, cut, noise):
    path = saved(tmp_path, SAVED[form][:at] + noise + SAVED[form][at + cut :])
    try:
        batch = read(path)
    except UserError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert len(rows_of(batch)) <= len(ROWS) + len(noise)
