"""In a zip, the table is the member that holds the wanted columns."""

import io

import pandas as pd
import pytest

from table_files import cells_of, zipped
from treeport.errors import InputError

ROWS = "".join(f"{number},{number % 2}\n" for number in range(20))
TABLE = "x,y\n" + ROWS
NUMBERS = list(map(str, range(20)))
BESIDE = {
    "docs/": "",
    "about.txt": "Our table\n\nIt has two columns.\nx,y\n1,0\n2,1\nAsk us for more.\nThanks.\n",
    "Index": "Files in this folder\nthe table and a few words about it\nnothing else\n",
    "__MACOSX/._t.csv": b"\0\5\x16\7\0\2\0\0Mac OS X        \0\2\0\0\0\t\0\0\0002\0\0\x0e\xb0",
    "paper.pdf": "%PDF-1.4",
    "Thumbs.db": b"\xd0\xcf\x11\xe0",
    "meta.json": '{"y": "the outcome"}',
    "code.zip": zipped({"old.csv": TABLE}),
    "empty": "",
}
OTHER_TABLES = {
    "columns.csv": "name,meaning\nx,a count\ny,the outcome\n",
    "towns.csv": "a,b\n" + ROWS,
}


@pytest.mark.parametrize("name", ["licenses.csv", "./t.csv", "readme_scores.md", ".data/t"])
def test_one_table_is_read_whatever_its_name(tmp_path, name):
    for others in ({}, BESIDE | OTHER_TABLES):
        assert cells_of(tmp_path, zipped(others | {name: TABLE}))["x"] == NUMBERS


def test_a_workbook_beside_notes(tmp_path):
    pd.read_csv(io.StringIO(TABLE)).to_excel(book := io.BytesIO(), index=False)
    assert cells_of(tmp_path, zipped(BESIDE | {"t": book.getvalue()}))["x"] == list(range(20))


@pytest.mark.parametrize("sample", [TABLE, "x,y\n1,a\n2,b\n"])
def test_two_tables_are_both_named(tmp_path, sample):
    content = zipped(BESIDE | {"licensees_2024.csv": TABLE, "sample.csv": sample})
    with pytest.raises(InputError, match=r"tables: 'licensees_2024.csv', 'sample.csv'\."):
        cells_of(tmp_path, content)


def test_the_table_to_predict_holds_the_models_columns(tmp_path):
    content = zipped({"new.csv": "a,b\n" + ROWS, "ids.csv": "a,y\n1,0\n2,0\n"})
    found = cells_of(tmp_path, content, ["a", "b"], trained_on={"a": set(), "b": set()})
    assert found["a"] == NUMBERS


def test_a_table_without_a_header_beside_notes(tmp_path):
    content = zipped(BESIDE | {"t.data": ROWS})
    assert cells_of(tmp_path, content, ["column_2"], header=False)["column_1"] == NUMBERS
