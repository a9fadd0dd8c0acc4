"""Which lines of a file are rows: in training, in `predict` and from Python alike."""

import io
import warnings

import openpyxl
import pandas as pd
import pytest

from table_files import OPTIONS, cells_of
from tables import dataset_of, fitted
from treeport.errors import InputError
from treeport.export.predictions import write_predictions
from treeport.table.read import TableFile
from treeport.table.rows import raw_table

ROWS = "".join(f"{20 + i % 30},{60 + i % 7},{'yes' if i % 30 > 14 else 'no'}\n" for i in range(90))
TEXT = "age,weight,y\n" + ROWS


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("model"), TEXT, "y")[0]


def saved(tmp_path, content):
    (tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "new"


def predicted(tmp_path, model, content):
    """The answers and the notes, which Python must give too."""
    path, out = saved(tmp_path, content), tmp_path / "out.csv"
    notes = write_predictions(model, path, out, labels_only=True).warnings
    answers = out.read_text().split()[1:]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert model.predict(path).tolist() == answers
    assert len(caught) == len(notes)
    return answers, " ".join(notes)


@pytest.mark.parametrize("chunk", [2, 1000])
def test_empty_rows_are_predicted_but_not_blank_lines_or_the_end(
    tmp_path, monkeypatch, model, chunk
):
    monkeypatch.setattr(raw_table, "_CELLS_IN_A_CHUNK", chunk)
    unknown = model.predict(pd.DataFrame({"age": [None], "weight": [None]}))[0]
    text = "age,weight\n" + "21,60\n,\n\nNA,NA\n49,60\n" * 9 + ",\n\n" * 20
    answers, notes = predicted(tmp_path, model, text)
    assert answers == ["no", unknown, unknown, "yes"] * 9
    assert "age is missing in 50% of the rows" in notes
    assert "skipped" not in notes


def test_a_blank_line_in_one_column_is_a_missing_value(tmp_path):
    model = fitted(tmp_path, TEXT, "y", clean={"drop": ["weight"]})[0]
    assert len(predicted(tmp_path, model, "age\n21\n\n49\n\n")[0]) == 3


@pytest.mark.parametrize("second", ["years,kg,yes or no", ",kg,", "(years),kg/m2,"])
def test_units_are_no_row(tmp_path, model, second):
    dataset = dataset_of(tmp_path, f"age,weight,y\n{second}\n{ROWS}", "y")
    assert (dataset.outcome.levels, len(dataset.target)) == (("no", "yes"), 90)
    assert "describe the columns were skipped: row 2." in dataset.profile.warnings[0]
    answers, notes = predicted(tmp_path, model, f"age,weight,y\n{second}\n21,60,\n49,60,\n")
    assert answers == ["no", "yes"]
    assert "row 2." in notes


def test_units_below_a_blank_line_are_no_row(tmp_path):
    assert len(cells_of(tmp_path, f"age,weight,y\n\nyears,kg,\n{ROWS}")["y"]) == 90


ANSWERS = {
    "id,p,q,y": lambda i: f"{i},{'ab'[i % 2]},{'cde'[i % 3]},{'fg'[i % 2]}",
    "id,Fruit?,,,y": lambda i: f"{i},{'Apple' * (i % 2)},{'None' * (i % 3 == 0)},,{'fg'[i % 2]}",
    "id,y,Rate these,": lambda i: f"{i},{'fg'[i % 2]},{i % 5},{i % 4}",
    "id,y,Which?,Unnamed: 3": lambda i: f"{i},{'fg'[i % 2]},{'1' * (i % 2)},{'2' * (i % 3 == 0)}",
}


@pytest.mark.parametrize(
    ("names", "second", "is_data"),
    [
        ("id,p,q,y", ",Response,Response,Response", False),
        ("id,p,q,y", ",Open-Ended Response,,Response", False),
        ("id,p,q,y", "0,Response,Response,Response", False),
        ("id,p,q,y", "77,Response,c,f", True),
        ("id,Fruit?,,,y", ",Apple,None,Other (please specify),Response", False),
        ("id,Fruit?,,,y", ",Apple,None,Other,", False),
        ("id,Fruit?,,,y", ",Apple,None,,f", True),
        ("id,Fruit?,,,y", "77,Apple,None,Kiwi,", True),
        ("id,y,Rate these,", ",Response,Episode 1,Episode 2", False),
        ("id,y,Rate these,", ",,3,2", True),
        ("id,y,Which?,Unnamed: 3", ",Response,1,2", False),
    ],
)
def test_a_surveys_second_header_is_no_row(tmp_path, names, second, is_data):
    lines = [names, second, *map(ANSWERS[names], range(20))]
    assert len(cells_of(tmp_path, "\n".join(lines))["y"]) == 20 + is_data


@pytest.mark.parametrize(
    "first", ["refused,61,no", "unknown,,", "unknown,unknown,no", "<18,>90,maybe"]
)
def test_an_odd_first_row_is_a_row(tmp_path, first):
    assert len(cells_of(tmp_path, f"age,weight,y\n{first}\n{ROWS}")["y"]) == 91


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("1,2,3,a\n" * 300 + "1,2,3", 302),
        ("1,2,3,a\n" * 9 + "1", 11),
        ("1,2,3,a\n" * 9 + "1,2\n" + "1,2,3,a\n" * 9, 11),
        ('1,"two\nlines",3,a\n\n' + "1,2,3,a\n1,2\n" * 2 + "1,2,3,a\n", 6),
        ("1,2,3,\n" * 9 + "1,2,a\n1,2,3,a\n", 11),
        ("1,2,3\n1,2,3,a\n" * 9 + "1\n1,2,3,a\n", 20),
    ],
    ids=range(6),
)
def test_a_short_row_is_named_by_its_line(tmp_path, model, rows, line):
    text = "age,weight,c,y\n" + rows
    for use in (lambda: dataset_of(tmp_path, text, "y"), lambda: predicted(tmp_path, model, text)):
        with pytest.raises(InputError, match=f"of 4 cells in line {line},"):
            use()


def test_empty_cells_at_the_end_may_be_left_off(tmp_path):
    text = "y,b,c,d\n" + "1,2,3,4\n1,2,3\n1,2\n" * 5 + "1,2"
    assert cells_of(tmp_path, text)["c"] == ["3", "3", None] * 5 + [None]
    assert cells_of(tmp_path, "y,b,c\n1,2,3\n1,2\n1,2,3\n")["c"] == ["3", None, "3"]


def test_totals_and_notes_are_not_predicted(tmp_path, model):
    text = "name,age,weight\nAl,21,60\nBo,49,60\n,,\nTotal,,120\n\nSource: ours"
    answers, notes = predicted(tmp_path, model, text)
    assert answers == ["no", "yes"]
    assert "sum up the others were set aside: row 5." in notes
    assert "below the table were skipped: row 7." in notes
    with pytest.warns(UserWarning, match="Row 3 of the frame seems to sum up"):
        assert len(model.predict(pd.read_csv(io.StringIO(text), nrows=4))) == 4


def test_a_last_row_that_only_looks_like_a_total_or_a_note_is_predicted(tmp_path, model):
    assert len(predicted(tmp_path, model, "name,age,weight\nAl Li,21,60\nBo Wu,,\n")[0]) == 2
    grades = fitted(tmp_path, "grade,y\n" + "good,a\naverage,b\n" * 20, "y")[0]
    assert predicted(tmp_path, grades, "grade\ngood\naverage\n") == (["a", "b"], "")


def test_the_profile_lists_what_was_skipped(tmp_path):
    text = f"Our patients\n\n{TEXT},,\n{TEXT}\nSource: ours\n"
    assert dataset_of(tmp_path, text, "y").profile.reading == [
        "Skipped above the table: 1 title row.",
        "Repeats of the header were skipped: row 95.",
        "Empty rows were skipped: row 94.",
        "Notes below the table were skipped: row 187.",
    ]


def test_odd_but_valid(tmp_path):
    assert cells_of(tmp_path, ",,y\n1,2,y\n3,4,n\n") == {
        "column_1": ["1", "3"],
        "column_2": ["2", "4"],
        "y": ["y", "n"],
    }
    long = "word " * 39_999 + "words"
    assert cells_of(tmp_path, f'a,y\n"{long}",1\nb,2\n\n{long},3\n')["a"] == [long, "b", long]


def test_inch_marks_do_not_shift_cells_or_line_numbers(tmp_path):
    assert cells_of(tmp_path, 'a  y\n1  5"\n2  6\n3  7"\n')["y"] == ['5"', "6", '7"']
    table = TableFile(saved(tmp_path, 'a,y\n5",1\n\n"l\nl",2\n6",3\n'), OPTIONS, ["y"])
    assert table.read().rows.tolist() == [2, 4, 5]


DATA = [line.split(",") for line in TEXT.split()]
NOTES = [["column", "meaning"], ["y", "the outcome"], ["age", "in years"], ["weight", "in kg"]]


def workbook(sheets, hidden=(), merged=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file)
    return file.getvalue()


def test_hidden_sheets_and_notes_are_passed_over(tmp_path, model):
    facts = [["target", "y"], ["rows", 90], ["year", 2024]]
    book = workbook({"old": DATA[:50], "notes": NOTES, "facts": facts, "rows": DATA}, ["old"])
    dataset = dataset_of(tmp_path, book, "y")
    assert len(dataset.target) == 90
    assert dataset.profile.reading[0].startswith("The sheet 'rows' was read")
    assert predicted(tmp_path, model, book)[0] == [row[2] for row in DATA[1:]]
    assert len(cells_of(tmp_path, book, sheet="old")["y"]) == 49


def test_two_sheets_that_fit_are_asked_about(tmp_path, model):
    book = workbook({"2023": DATA, "2024": DATA[:40]})
    for use in (lambda: dataset_of(tmp_path, book, "y"), lambda: predicted(tmp_path, model, book)):
        with pytest.raises(InputError, match=r"'2023', '2024'.*`read\.sheet`"):
            use()
    assert len(cells_of(tmp_path, book, sheet=2024)["y"]) == 39
    assert len(cells_of(tmp_path, book, training_sheet=2024)["y"]) == 39


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    rows = [
        [region, label] for region, label in (("north", "a"), ("south", "b")) for _ in range(20)
    ]
    merged = ["A1:B1", *(f"A{top}:A{top + 4}" for top in range(3, 43, 5))]
    book = workbook({"rows": [["Sales"], ["region", "y"], *rows]}, merged=merged)
    model, dataset = fitted(tmp_path, book, "y")
    assert dataset.profile.columns[0].missing == 0
    assert "8 merged cells" in dataset.profile.reading[0]
    assert predicted(tmp_path, model, book)[0] == ["a"] * 20 + ["b"] * 20
