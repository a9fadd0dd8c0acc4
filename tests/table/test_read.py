"""A file as people save it must give what the clean file gives."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from tables import column_of, customers, dataset_of
from treeport.errors import InputError
from treeport.table.rows import raw_table

FRAME = customers()
TEXT = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines(keepends=True)


def written(**options):
    return FRAME.to_csv(index=False, **options)


SPELLINGS = {
    "semicolons and decimal commas": written(sep=";", decimal=","),
    "quoted decimal commas": written(decimal=","),
    "tabs": written(sep="\t"),
    "bars": written(sep="|"),
    "aligned with spaces": FRAME.to_string(index=False, na_rep="?").replace("None", "   ?"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "space before quotes": written(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "stray spaces": TEXT.replace(",", " , "),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": written(sep="\t").encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "padded with NULs": TEXT.replace("basic", "basic\0", 1),
    "gzip": gzip.compress(TEXT.encode()),
    "question marks": written(na_rep="?"),
    "N/A": written(na_rep="n/a"),
    "title rows": "Report on churn, by month\nchurn\n\nmade;2024\n" + TEXT,
    "empty rows": HEADER
    + "\n"
    + "".join(LINES[:50])
    + ",,,,,\n  \n"
    + "".join(LINES[50:])
    + "\n,,,,,\n",
    "a repeated header": HEADER + "".join(LINES[:50]) + HEADER + "".join(LINES[50:]),
    "totals and a note": TEXT + "Average,4,,,,left\nTotal,812,,,,left\n\nSource: ours\n",
    "closing separators": TEXT.replace("\n", ",\n"),
    "letter case": HEADER.upper() + "".join(LINES[:150]) + "".join(LINES[150:]).upper(),
    "a row-number column": FRAME.to_csv(),
    "row names as R writes them": FRAME.to_csv(index_label=False),
    "day first": written(date_format="%d/%m/%Y"),
    "month first": written(date_format="%m/%d/%y"),
    "month names": written(date_format="%d %b %Y"),
    "currency": FRAME.assign(
        spend=FRAME["spend"].map("${:,.2f}".format, na_action="ignore")
    ).to_csv(index=False),
}


def assert_same(dataset, clean):
    assert [column.kind for column in dataset.cleaning.columns] == [
        "number",
        "number",
        "category",
        "boolean",
        "date",
    ]
    assert column_of(dataset, dataset.cleaning.columns[2].name)[0].levels == (
        "basic",
        "größer",
        "plus",
        "team",
    )
    np.testing.assert_array_equal(dataset.values, clean.values)
    np.testing.assert_array_equal(dataset.target, clean.target)


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_a_text_file(tmp_path, name):
    assert_same(dataset_of(tmp_path, SPELLINGS[name]), dataset_of(tmp_path, TEXT))


def test_workbooks_and_parquet_whatever_their_extension(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="cover")
        FRAME.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
    FRAME.astype({"plan": "category"}).to_parquet(tmp_path / "typed.parquet")
    for name in ("book.xlsx", "typed.parquet"):
        assert_same(
            dataset_of(tmp_path, (tmp_path / name).read_bytes()), dataset_of(tmp_path, TEXT)
        )


def test_a_file_read_in_many_chunks(tmp_path, monkeypatch):
    clean = dataset_of(tmp_path, TEXT)
    monkeypatch.setattr(raw_table, "_CELLS_IN_A_CHUNK", 100)
    assert_same(dataset_of(tmp_path, SPELLINGS["empty rows"]), clean)


def test_no_header(tmp_path):
    assert_same(
        dataset_of(tmp_path, "".join(LINES), "column_6", header=False), dataset_of(tmp_path, TEXT)
    )


def test_gbk(tmp_path):
    rows = "".join(
        f"{('清晰', '稍糊', '模糊')[i % 3]},{i % 7}.5,{'是否'[i % 2]}\n" for i in range(40)
    )
    dataset = dataset_of(tmp_path, f"纹理,密度,好瓜\n{rows}".encode("gbk"), "好瓜")
    assert set(column_of(dataset, "纹理")[0].levels) == {"清晰", "稍糊", "模糊"}


def test_an_accent_that_comes_late_in_a_large_file(tmp_path):
    rows = "Paris,1,a\nLyon,2,b\n" * 20_000 + "Orléans,3,a\nBesançon,3,b\n" * 9
    dataset = dataset_of(tmp_path, f"town,x,y\n{rows}".encode("cp1252"), "y")
    assert "Orléans" in column_of(dataset, "town")[0].levels


def test_words_that_look_missing(tmp_path):
    text = "veneer,region,y\n" + "None,NA,1\nBrick,EU,0\n,AS,1\nnull,EU,1\nNone,EU,0\n" * 8
    dataset = dataset_of(tmp_path, text, "y")
    assert column_of(dataset, "veneer")[0].levels == ("Brick", "None")
    assert column_of(dataset, "region")[0].levels == ("AS", "EU")
    assert [row.taken_as_missing for row in dataset.profile.columns] == [
        "null (8)",
        "NA (8)",
        "",
    ]
    kept = dataset_of(tmp_path, text, "y", read={"not_missing": ["NA"]})
    assert column_of(kept, "region")[0].levels == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (TEXT + "1,2,a,Yes,2020-01-01,left,9\n", "line 202"),
        (TEXT + "1,2,a,Yes,2020-01-01,left,9,9,9\n", "line 202"),
        (HEADER + "1,5,2,a,Yes,2020-01-01,left\n" + "".join(LINES), "row 2 "),
        (TEXT + '1,2,"open,Yes,2020-01-01,left\n', "unclosed quote"),
        (TEXT.replace(",team,", ',"team,', 2), "unclosed quote in row"),
        (TEXT.replace("visits", "spend"), "more than one column named 'spend'"),
        (TEXT.replace("churn", "churned"), "Did you mean 'churned'"),
        (b"PK\x03\x04 no workbook", "not a workbook"),
        (b"PAR1 broken", "cannot be read"),
        (gzip.compress(TEXT.encode())[:-30], "cannot be read"),
        (bytes(range(256)) * 9, "not a table"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        dataset_of(tmp_path, content)
    assert "table.csv" in str(caught.value)


def test_an_unlabelled_sum_of_the_target_is_set_aside(tmp_path):
    dataset = dataset_of(tmp_path, f"{TEXT}{FRAME['spend'].sum():.2f},,,,,\n", "spend")
    assert dataset.target.max() == FRAME["spend"].max()
    assert any("row 202" in warning for warning in dataset.profile.warnings)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["a\\,", "ab", 'a"\\bb'], {}),
        (['ab"', "aaa\\,", "ab"], {}),
        (['a "b" c', "d", 'e, "f"'], {"doublequote": False, "escapechar": "\\", "quoting": 2}),
    ],
)
def test_a_backslash_escapes_only_where_the_file_is_not_plain_csv(tmp_path, cells, options):
    text = pd.DataFrame({"x": cells * 20, "churn": [0, 1] * 30}).to_csv(index=False, **options)
    dataset = dataset_of(tmp_path, text, clean={"expand": False})
    assert sorted(dataset.cleaning.columns[0].levels) == sorted(cells)
