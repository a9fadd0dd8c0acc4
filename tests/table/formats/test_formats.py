"""Every format gives what the same table gives as CSV, and any other file is told what it is."""

import gzip
import pickle
import sqlite3
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import feather, parquet

from table_files import cells_of, zipped
from tables import column_of, customers, dataset_of, fitted
from treeport.errors import InputError
from treeport.export.predictions import write_predictions
from treeport.limits import LIMITS
from treeport.table.formats import delimited

FRAME = customers(60)
CSV = FRAME.to_csv(index=False)
JSON_LINES = FRAME.to_json(orient="records", lines=True, date_format="iso")
ARFF = (
    """% Customers
@RELATION customers
@attribute spend numeric
@attribute\t'visits' integer
@attribute plan string
@attribute {3} string
@attribute joined date "yyyy-MM-dd"
@attribute churn {{left, stayed}}
@data
""".format(*FRAME)
    + FRAME.to_csv(index=False, header=False, na_rep="?").replace(",", ",\t")
)


def write_parts(folder):
    folder.mkdir()
    FRAME[:25].to_parquet(folder / "part-0.parquet", index=False)
    FRAME[25:].to_parquet(folder / "part-1.parquet", index=False)
    (folder / "_SUCCESS").touch()
    (folder / ".part-0.parquet.crc").write_text("1")


WRITERS = {
    "ARFF": lambda path: path.write_bytes(ARFF.encode()),
    "JSON lines": lambda path: path.write_text(JSON_LINES),
    "gzipped JSON lines": lambda path: path.write_bytes(gzip.compress(JSON_LINES.encode())),
    "zip": lambda path: path.write_bytes(
        zipped({"a/": "", "a/t.csv": CSV, "a/README.txt": "Hello", "__MACOSX/a/._t.csv": "x"})
    ),
    "zipped Parquet": lambda path: path.write_bytes(zipped({"t": FRAME.to_parquet()})),
    "SPSS": lambda path: pyreadstat.write_sav(FRAME, path),
    "Stata": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "SAS transport": lambda path: pyreadstat.write_xport(FRAME, path),
    "Feather": FRAME.to_feather,
    "Parquet parts": write_parts,
}


@pytest.fixture(scope="module")
def from_csv(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("csv"), CSV)


@pytest.mark.filterwarnings("ignore:.*files in the zip")
@pytest.mark.parametrize("name", WRITERS)
def test_a_format_trains_and_predicts_as_csv_does(tmp_path, from_csv, name):
    model, clean = from_csv
    path = tmp_path / "table"
    WRITERS[name](path)
    dataset = dataset_of(tmp_path, path)
    np.testing.assert_array_equal(dataset.values, clean.values)
    np.testing.assert_array_equal(dataset.target, clean.target)
    write_predictions(model, path, tmp_path / "out.csv", labels_only=True)
    expected = model.predict(FRAME).tolist()
    assert (tmp_path / "out.csv").read_text().split()[1:] == expected
    assert model.predict(path).tolist() == expected


def test_value_labels_and_missing_codes(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 1, 2, 9] * 12, "mood": [1, 2, 5] * 20})
    frame["y"] = (frame["mood"] == 5) + 1
    about = {
        "variable_value_labels": {
            "sex": {1: "man", 2: "woman", 9: "refused"},
            "mood": {1: "low", 5: "high"},
            "y": {1: "stays", 2: "goes"},
        },
        "missing_ranges": {"sex": [9]},
    }
    pyreadstat.write_sav(frame, tmp_path / "t.sav", **about)
    model, dataset = fitted(tmp_path, tmp_path / "t.sav", "y")
    column, values = column_of(dataset, "sex")
    assert (column.levels, np.isnan(values).sum()) == (("man", "woman"), 12)
    assert set(column_of(dataset, "mood")[1]) == {1, 2, 5}
    # Here every mood has a label, and yet they are the numbers that training saw.
    pyreadstat.write_sav(frame.iloc[[0, 2]], tmp_path / "new.sav", **about)
    assert model.predict(tmp_path / "new.sav").tolist() == ["stays", "goes"]


def test_merged_cells_in_open_document(tmp_path):
    def row(first, text):
        return f"<table:table-row>{first}{cell(text)}</table:table-row>"

    def cell(text, span=1):
        return (
            f'<table:table-cell office:value-type="string" table:number-rows-spanned="{span}">'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    rows = row(cell("region"), "y") + 10 * "".join(
        row(cell(region, 2), label) + row("<table:covered-table-cell/>", label)
        for region, label in (("north", "a"), ("south", "b"))
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="rows">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    dataset = dataset_of(tmp_path, zipped(parts), "y")
    np.testing.assert_array_equal(column_of(dataset, "region")[1], dataset.target)


def test_runs_of_spaces_and_then_a_tab(tmp_path):
    text = "".join(f'{i % 9}.5   {i % 4}   {3500 + i % 5}.\t"car {i % 2}"\n' for i in range(40))
    dataset = dataset_of(tmp_path, text, "column_1", header=False)
    assert column_of(dataset, "column_4")[0].levels == ("car 0", "car 1")


def test_nested_json_and_keys_that_come_late(tmp_path):
    text = '{"a": {"b": 1}, "y": "p"}\n' * 20 + '{"a": {"b": 2}, "y": "q", "late": 1}\n' * 20
    profile = dataset_of(tmp_path, text, "y").profile
    assert {one.column: one.missing for one in profile.columns} == {"a.b": 0, "y": 0, "late": 20}


def test_subfolders_of_parts_give_a_column(tmp_path):
    FRAME.dropna().to_parquet(tmp_path / "parts", partition_cols=["churn"], index=False)
    assert dataset_of(tmp_path, tmp_path / "parts").outcome.levels == ("left", "stayed")


def test_a_subfolder_may_repeat_a_column_of_its_parts(tmp_path):
    (folder := tmp_path / "parts" / "y=1").mkdir(parents=True)
    parquet.write_table(pa.table({"y": [1]}), folder / "0")
    assert cells_of(tmp_path, folder.parent) == {"y": [1]}


def test_a_folder_of_other_things_is_refused(tmp_path):
    write_parts(folder := tmp_path / "parts")
    FRAME.drop(columns="plan").to_parquet(folder / "other.parquet")
    with pytest.raises(InputError, match=r"not one table.*'plan'"):
        dataset_of(tmp_path, folder)
    (folder / "t.csv").write_text(CSV)
    with pytest.raises(InputError, match=r"t\.csv in it is not Parquet"):
        dataset_of(tmp_path, folder)


def database():
    connection = sqlite3.connect(":memory:")
    FRAME[["spend", "churn"]].to_sql("t", connection)
    return connection.serialize()


OTHERS = [
    ("a PDF", b"%PDF-1.4\n1 0 obj\n"),
    ("JSON", FRAME.to_json(orient="records", date_format="iso")),
    ("JSON", FRAME.to_json(orient="split", date_format="iso", indent=2)),
    ("JSON", FRAME.to_json(date_format="iso")),
    ("an HTML page", FRAME.to_html()),
    ("an SQLite database", database()),
    ("an image", b"\x89PNG\r\n\x1a\n"),
    ("a Python pickle", pickle.dumps(FRAME)),
    ("a zip with no table in it", zipped({"a.txt": "Hello", "b.txt": "Goodbye"})),
    ("a Word document", zipped({"[Content_Types].xml": "", "word/document.xml": ""})),
]


@pytest.mark.parametrize(("kind", "content"), OTHERS, ids=range(len(OTHERS)))
def test_another_kind_of_file_is_told_what_it_is(tmp_path, kind, content):
    with pytest.raises(InputError, match=rf"table\.csv is {kind}.*Parquet"):
        dataset_of(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("// ours\n" + JSON_LINES, 1),
        (ARFF + "1,,2,a,b,c,left\n", 70),
        (JSON_LINES + '{"spend": 1', 61),
        (JSON_LINES + r'{"plan": "\ud83d"}', 61),
        (JSON_LINES + r'{"\uDC00": 1}', 61),
    ],
    ids=range(5),
)
def test_a_faulty_line_is_named(tmp_path, content, line):
    with pytest.raises(InputError, match=rf"line {line}\b"):
        dataset_of(tmp_path, content)


def test_half_a_character_in_arff_gives_a_message(tmp_path):
    with pytest.raises(InputError, match=r"table\.csv cannot be read"):
        dataset_of(tmp_path, ARFF + r"1,2,'\ud83d',Yes,2020-01-01,left")


def test_arff_as_weka_reads_it(tmp_path):
    content = (
        "@relation r % ours\n@attribute x INTEGER [0,9] % a count\n@attribute 'a %' string\n"
        "@attribute y {p, 'q r'} % the class\n@data % rows\n"
        "0.7\t'5 %, or so'\tp % one\n2 50% 'q r'%it's two\n ? , b ,p\n{0 3, 1 c} % sparse\n"
    )
    assert cells_of(tmp_path, content) == {
        "x": [0.7, 2, None, 3],
        "a %": ["5 %, or so", "50%", "b", "c"],
        "y": ["p", "q r", "p", "p"],
    }


@pytest.mark.parametrize("name", ["PAR1", "ARROW1", "FEA1", "ID3"])
def test_a_column_may_have_a_formats_signature_as_its_name(tmp_path, name):
    assert cells_of(tmp_path, f"{name},y\n1,2\n") == {name: ["1"], "y": ["2"]}


@pytest.mark.parametrize("given", ["", "t", "t/data"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta Lake"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_parts_that_a_log_governs_are_refused(tmp_path, log, kind, given):
    (tmp_path / "t" / log).parent.mkdir(parents=True)
    (tmp_path / "t" / log).write_text("{}")
    write_parts(tmp_path / "t" / "data")
    with pytest.raises(InputError, match=f"{kind} table.*Export"):
        dataset_of(tmp_path, tmp_path / given)


def test_parquet_keeps_far_dates_and_the_codes_of_subfolders(tmp_path):
    ends = [datetime(9999, 12, 31), datetime(1, 1, 2), datetime(2024, 5, 6, 7, 8, 9)]
    for name in ("zip=02134/at=a%2Fb", "zip=10001/at=__HIVE_DEFAULT_PARTITION__"):
        (folder := tmp_path / "parts" / name).mkdir(parents=True)
        table = pa.table({"y": ends})
        parquet.write_table(table, folder / "0", use_deprecated_int96_timestamps=True)
    assert cells_of(tmp_path, folder / "0") == {"y": ends}
    assert cells_of(tmp_path, tmp_path / "parts") == {
        "y": ends * 2,
        "zip": ["02134"] * 3 + ["10001"] * 3,
        "at": ["a/b"] * 3 + [None] * 3,
    }


@pytest.mark.parametrize("write", [feather.write_feather, parquet.write_table])
def test_the_column_types_that_polars_writes(tmp_path, write):
    words = pa.array(["02", None, "more than twelve bytes"], pa.string_view())
    stored = words if write is feather.write_feather else words.cast(pa.large_string())
    levels = pa.DictionaryArray.from_arrays(
        pa.array([2, None, 0], pa.uint32()), pa.array(["02", "b", "c"], stored.type)
    )
    write(pa.table({"y": words, "level": levels}), tmp_path / "t")
    assert cells_of(tmp_path, tmp_path / "t") == {
        "y": words.to_pylist(),
        "level": ["c", None, "02"],
    }


def sparse_arff(n_columns, n_rows):
    names = "".join(f"@attribute c{place} numeric\n" for place in range(n_columns))
    return f"@relation r\n{names}@data\n" + "{0 1}\n" * n_rows


LONG = "a,y\n" + "1,2\n" * 5000
TOO_LARGE = [
    ("columns", "".join(f'{{"a{n}": 1, "b{n}": 1, "c{n}": 1}}\n' for n in range(40))),
    ("cells", '{"a": 1, "y": 2}\n' * 5000),
    ("columns", sparse_arff(101, 2)),
    ("cells", sparse_arff(50, 200)),
    ("cells", zipped({"t.csv": LONG})),
    ("cells", gzip.compress(LONG.encode())),
]


@pytest.mark.parametrize(("what", "content"), TOO_LARGE, ids=range(len(TOO_LARGE)))
def test_a_table_past_a_limit_is_refused_before_it_is_built(tmp_path, monkeypatch, what, content):
    monkeypatch.setitem(LIMITS, "columns", 100)
    monkeypatch.setitem(LIMITS, "cells", 5000)
    monkeypatch.setattr(pd, "DataFrame", type("NeverBuilt", (), {}))
    monkeypatch.delattr(delimited, "_Body")
    with pytest.raises(InputError, match=f"{what}; the limit"):
        cells_of(tmp_path, content)
