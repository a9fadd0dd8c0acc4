"""Every format gives what the same table gives as CSV, and any other file is told what it is."""

import gzip
import io
import pickle
import sqlite3
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tables import column_of, customers, dataset_of, fitted
from treeport.errors import InputError
from treeport.export.predictions import write_predictions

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


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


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


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_trains_and_predicts_as_csv_does(tmp_path, from_csv, name):
    model, clean = from_csv
    path = tmp_path / "table"
    WRITERS[name](path)
    dataset = dataset_of(tmp_path, path)
    np.testing.assert_array_equal(dataset.values, clean.values)
    np.testing.assert_array_equal(dataset.target, clean.target)
    write_predictions(model, path, tmp_path / "out.csv", read={}, labels_only=True)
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
    ("a zip of several files .*'b.csv'", zipped({"a.csv": CSV, "b.csv": CSV})),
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
    ],
    ids=range(3),
)
def test_a_faulty_line_is_named(tmp_path, content, line):
    with pytest.raises(InputError, match=rf"line {line}\b"):
        dataset_of(tmp_path, content)
