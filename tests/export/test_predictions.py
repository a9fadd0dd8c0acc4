import pandas as pd
import pytest

from tables import fitted, predictions, repeated
from treeport.export.predictions import write_predictions


def test_ids_and_labels_come_back_as_typed(tmp_path):
    text = "key,x,y\n" + "".join(f"k{i},{i % 3},{int(i % 3 == 0)}\n" for i in range(30)) + ",,\n"
    model = fitted(tmp_path, text, "y", id="key")[0]
    rows = pd.DataFrame({"x": [0, 1, 0, 1], "KEY": ["0013_01", "007", "NA", "1e3"]})
    found, _ = predictions(tmp_path, model, rows, labels_only=True)
    assert found.to_dict("list") == {
        "key": ["0013_01", "007", "NA", "1e3"],
        "y": ["1", "0", "1", "0"],
    }


def test_a_headerless_file_may_lack_its_target(tmp_path):
    model = fitted(tmp_path, "a,1,5\nb,2,5\nb,3,6\n" * 12, "column_1", header=False)[0]
    for text in ("?,1,5\n?,3,6\n", "1,5\n3,6\n"):
        (tmp_path / "new.csv").write_text(text)
        write_predictions(model, tmp_path / "new.csv", tmp_path / "out.csv", labels_only=True)
        assert (tmp_path / "out.csv").read_text() == "column_1\na\nb\n"
    assert model.predict(pd.DataFrame([[1, 5], [3, 6]])).tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="unclear whether"):
        predicted(tmp_path, model, "1,5,\n3,6,\n")


def predicted(tmp_path, model, text):
    (tmp_path / "new.csv").write_text(text)
    write_predictions(model, tmp_path / "new.csv", tmp_path / "out.csv", labels_only=True)
    return "".join((tmp_path / "out.csv").read_text().split()[1:])


def test_new_rows_in_other_spellings(tmp_path):
    model = fitted(tmp_path, repeated([0.5, 2.5, 900.5], "abb"), "y")[0]
    assert predicted(tmp_path, model, "x,note,note\n0.5,,\n,,\nNA,NA,NA\n1.234,,\n") == "abba"
    assert predicted(tmp_path, model, "x\n0,5\n4,5\n") == "ab"
    with pytest.raises(ValueError, match="two ways"):
        predicted(tmp_path, model, "id;x\n1;1,234\n")
    flags = fitted(tmp_path, repeated([0, 1], "ab"), "y")[0]
    assert predicted(tmp_path, flags, "x\nTRUE\nfalse\n") == "ba"


def test_each_probability_stands_under_its_class(tmp_path):
    model = fitted(tmp_path, repeated([1, 2, 3], "abc"), "y")[0]
    found, _ = predictions(tmp_path, model, pd.DataFrame({"x": [1, 3]}))
    assert found[["p_a", "p_b", "p_c"]].to_numpy(float).tolist() == [[1, 0, 0], [0, 0, 1]]
