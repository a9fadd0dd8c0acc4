import re

import numpy as np
import pandas as pd
import pytest

from tables import TREES, customers, fitted, with_surprises
from treeport.explain.conditions import Paths
from treeport.explain.rules import rules_text
from treeport.export.predictions import write_predictions


def rules_of(tmp_path, frame, **settings):
    paths = Paths(fitted(tmp_path, frame, "y", **settings)[0])
    return {paths.rule(conditions) for _, conditions in paths.leaves()}


def repeated(x, y):
    return pd.DataFrame({"x": list(x) * 12, "y": list(y) * 12})


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([1, 2, 3, 4, 5], "abbba", {"x ≤ 1", "x is 2 to 4", "x ≥ 5"}),
        ([0.5, 1.5, 2.5], "aba", {"x ≤ 1", "x is 1 to 2", "x > 2"}),
        (1700000000 + np.arange(1, 5), "aabb", {"x ≤ 1700000002", "x ≥ 1700000003"}),
        (1e-9 * np.arange(1, 5), "aabb", {"x ≤ 2.5e-09", "x > 2.5e-09"}),
        (1 + 1e-9 * np.arange(0, 8, 2), "aabb", {"x ≤ 1.000000003", "x > 1.000000003"}),
        (["2024-01-01", "2024-01-02", "2024-01-03"], "abb", {"x ≤ 2024-01-01", "x ≥ 2024-01-02"}),
        ([1, 2, "?"], "aab", {"x is not missing", "x is missing"}),
        ([1, 2, "?"], "aba", {"x ≤ 1 (or missing)", "x ≥ 2"}),
        ("pqrstu", "abbbbb", {"x is p", "x is not p"}),
    ],
)
def test_rules_are_merged_and_in_the_users_words(tmp_path, x, y, expected):
    assert rules_of(tmp_path, repeated(x, y)) == expected


def test_dummies_are_spoken_of_as_their_column(tmp_path):
    assert rules_of(tmp_path, repeated("CQS", "aab"), clean={"dummies": ["x"]}) == {
        "x is C or Q",
        "x is S",
    }


def test_coverage_and_accuracy_add_up_to_the_models(tmp_path):
    model, dataset = fitted(tmp_path, customers(), params={"max_depth": 3})
    found = np.array(
        re.findall(r"test: (\d+) rows? \(.*?\), (\d+)% right", rules_text(model, dataset)), float
    )
    right = (
        model.outputs(dataset.values[dataset.test]).argmax(axis=1) == dataset.target[dataset.test]
    )
    assert found[:, 0].sum() == len(dataset.test)
    assert (found[:, 0] * found[:, 1] / 100).round().sum() == right.sum()


def predictions(tmp_path, model, rows, **options):
    rows.to_csv(tmp_path / "new.csv", index=False)
    _, notes = write_predictions(
        model, tmp_path / "new.csv", tmp_path / "out.csv", read={}, **options
    )
    return pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False), notes


@pytest.mark.parametrize("name", TREES)
def test_a_trees_reason_is_one_of_its_rules(tmp_path, name):
    model, dataset = fitted(tmp_path, customers(), **TREES[name])
    found, _ = predictions(tmp_path, model, with_surprises(customers()))
    rules = dict(re.findall(r"\. If (.*)\n +then \w+ is (.*)", rules_text(model, dataset)))
    answers = [rules[reason.split(";")[0]] for reason in found["because"]]
    if model.is_classifier:
        assert answers == found["churn"].tolist()
    else:
        assert np.array(answers, float) == pytest.approx(found["spend"].astype(float), rel=1e-3)


def test_the_reason_owns_up_to_gaps_and_new_values(tmp_path):
    model = fitted(tmp_path, repeated(["blue", "red", "red"], "abb"), "y")[0]
    found, notes = predictions(
        tmp_path, model, pd.DataFrame({"x": ["purple", None, "RED"], "z": 1})
    )
    assert found["because"].tolist() == [
        "x is red; x is a new value and went with most rows",
        "x is red; x is missing and went with most rows",
        "x is red",
    ]
    assert notes == ["new.csv has categories that training never saw: 1 in x."]


@pytest.mark.filterwarnings("ignore:The frame has")
def test_a_forests_reason_is_its_largest_shap_values(tmp_path):
    model, rows = (
        fitted(tmp_path, customers(), kind="forest", params={"n_estimators": 9})[0],
        customers(20, 3),
    )
    found, _ = predictions(tmp_path, model, rows)
    for reason, label, shap in zip(
        found["because"], found["churn"], model.shap_values(rows), strict=True
    ):
        own = shap[:, model.target.levels.index(label)]
        top = np.abs(own).argmax()
        assert re.match(
            rf"{model.feature_names_in_[top]} is \S+ \({re.escape(f'{own[top]:+.3f}')}\); ", reason
        )
    assert "because" not in predictions(tmp_path, model, rows, because=False)[0]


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
        write_predictions(
            model, tmp_path / "new.csv", tmp_path / "out.csv", read={}, labels_only=True
        )
        assert (tmp_path / "out.csv").read_text() == "column_1\na\nb\n"
    assert model.predict(pd.DataFrame([[1, 5], [3, 6]])).tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="unclear whether"):
        predicted(tmp_path, model, "1,5,\n3,6,\n")


def predicted(tmp_path, model, text):
    (tmp_path / "new.csv").write_text(text)
    write_predictions(model, tmp_path / "new.csv", tmp_path / "out.csv", read={}, labels_only=True)
    return "".join((tmp_path / "out.csv").read_text().split()[1:])


def test_new_rows_in_other_spellings(tmp_path):
    model = fitted(tmp_path, repeated([0.5, 2.5, 900.5], "abb"), "y")[0]
    assert predicted(tmp_path, model, "x,note,note\n0.5,,\n,,\nNA,NA,NA\n1.234,,\n") == "aba"
    assert predicted(tmp_path, model, "x\n0,5\n4,5\n") == "ab"
    with pytest.raises(ValueError, match="two ways"):
        predicted(tmp_path, model, "id;x\n1;1,234\n")
    flags = fitted(tmp_path, repeated([0, 1], "ab"), "y")[0]
    assert predicted(tmp_path, flags, "x\nTRUE\nfalse\n") == "ba"
