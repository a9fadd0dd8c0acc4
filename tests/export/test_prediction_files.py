import csv

import pandas as pd
import pytest

from tables import fitted, predictions, repeated
from treeport.export.prediction_files import holds_predictions
from treeport.export.predictions import write_predictions

HARMLESS = ["-Mx3aQ9", "+44 20 7946", "-", "-é_1", "-1.5", "x;=2+2"]
FORMULAS = ["=1+1", "@a", "+SUM(A1)", "-2+3", "-a|b", "+a!A0"]


def model_of(folder, classes):
    return fitted(folder, repeated([0, 1], classes).assign(key=range(24)), "y", id="key")[0]


def test_harmless_keys_join_with_the_users_own(tmp_path):
    rows = pd.DataFrame({"key": HARMLESS, "x": [0, 1] * 3})
    found, notes = predictions(tmp_path, model_of(tmp_path, "+-"), rows)
    assert (found["key"].tolist(), found["y"].tolist()) == (HARMLESS, list("+-") * 3)
    assert not [note for note in notes if "apostrophe" in note]
    assert '\n"x;=2+2",' in (tmp_path / "out.csv").read_text()
    with (tmp_path / "out.csv").open() as file:  # as a spreadsheet that expects semicolons reads it
        assert not [
            cell for row in csv.reader(file, delimiter=";") for cell in row if cell[0] == "="
        ]


def test_other_keys_are_guarded_and_parquet_is_exact(tmp_path):
    model, rows = model_of(tmp_path, ["=a", "b"]), pd.DataFrame({"key": FORMULAS, "x": [0, 1] * 3})
    found, notes = predictions(tmp_path, model, rows)
    assert found["key"].tolist() == [f"'{key}" for key in FORMULAS]
    assert any("values of key and y have a leading apostrophe" in note for note in notes)
    written = write_predictions(model, tmp_path / "new.csv", tmp_path / "out.parquet")
    exact = pd.read_parquet(tmp_path / "out.parquet")
    assert (exact["key"].tolist(), exact["y"].tolist()) == (FORMULAS, ["=a", "b"] * 3)
    assert exact.columns.equals(found.columns)
    assert exact["p_b"].tolist() == model.predict_proba(rows)[:, 1].tolist()
    assert not [note for note in written.notes if "apostrophe" in note]
    assert holds_predictions(tmp_path / "out.parquet", model)
    exact.to_parquet(tmp_path / "mine.parquet")
    assert not holds_predictions(tmp_path / "mine.parquet", model)


@pytest.mark.parametrize("classes", [[0, 1], ["007", "1"], [0.5, 1.5]])
def test_parquet_keeps_whole_classes_as_numbers_and_others_as_written(tmp_path, classes):
    model = model_of(tmp_path, classes)
    pd.DataFrame({"key": [7, 8], "x": [0, 1]}).to_parquet(tmp_path / "new.parquet")
    write_predictions(model, tmp_path / "new.parquet", tmp_path / "out.parquet")
    found = pd.read_parquet(tmp_path / "out.parquet")
    expected = classes if classes == [0, 1] else list(map(str, classes))
    assert (found["key"].tolist(), found["y"].tolist()) == ([7, 8], expected)
