import re
from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest

from tables import TREES, customers, fitted, predictions, repeated
from treeport.explain.rules import rules_text
from treeport.explain.tree_reader import TreeReader
from treeport.report.page.rule_table import rule_table
from treeport.report.tree.view import tree_view
from treeport.scores.decision import Cutoff, Decision


@pytest.mark.parametrize("name", TREES)
def test_a_trees_reason_is_one_of_its_rules(tmp_path, name):
    model, dataset = fitted(tmp_path, customers(), **TREES[name])
    found, _ = predictions(tmp_path, model, customers().dropna())
    text = rules_text(model, dataset).replace(" (or missing)", "")
    rules = dict(re.findall(r"\. If (.*)\n +then \w+ is (.*)", text))
    found = found[~found["because"].str.contains("treated like")]
    assert len(found) > 150
    reasons = found["because"].str.replace(" (or missing)", "")
    answers = [rules[re.sub(r"\S+ \((not .*?)\)", r"\1", reason)] for reason in reasons]
    if model.is_classifier:
        assert answers == found["churn"].tolist()
    else:
        assert np.array(answers, float) == pytest.approx(found["spend"].astype(float), rel=1e-3)


def test_the_reason_owns_up_to_missing_values_and_new_values(tmp_path):
    model = fitted(tmp_path, repeated(["blue", "red", "red"], "abb"), "y")[0]
    found, notes = predictions(
        tmp_path, model, pd.DataFrame({"x": ["purple", None, "RED"], "z": 1})
    )
    assert found["because"].tolist() == [
        "x is a new value (treated like red)",
        "x is missing (treated like red)",
        "x is red",
    ]
    assert notes == ["new.csv has categories that training never saw: 1 in x."]


def test_a_new_category_is_not_called_by_the_dummy_that_is_left_over(tmp_path):
    model = fitted(tmp_path, repeated("CCCQQS", "aaabbc"), "y", clean={"dummies": ["x"]})[0]
    found, _ = predictions(tmp_path, model, pd.DataFrame({"x": ["X", "S"], "z": 1}))
    assert found["because"].tolist() == ["x is a new value (treated like S)", "x is S"]


def test_a_value_beyond_a_flags_two_is_not_called_by_either(tmp_path):
    model = fitted(tmp_path, repeated([0, 1], "ab"), "y")[0]
    found, _ = predictions(tmp_path, model, pd.DataFrame({"x": [-1, 0, 1, 2], "z": 1}))
    assert found["because"].tolist() == [
        "x is -1 (treated like 0)",
        "x is 0",
        "x is 1",
        "x is 2 (treated like 1)",
    ]


def test_rules_list_every_category_and_a_reason_names_the_rows_own(tmp_path):
    towns = [f"town{letter}" for letter in ascii_lowercase + "äöüß"]
    frame = repeated(towns, "ab" * 15)
    model, dataset = fitted(tmp_path, frame, "y", clean={"expand": False})
    rules = re.findall(r"If x is (.*)\n +then y is (.)", rules_text(model, dataset))
    listed = {label: set(re.split(", | or ", names)) for names, label in rules}
    assert listed == {"a": set(towns[::2]), "b": set(towns[1::2])}
    conditions = {f"x is {names}" for names, _ in rules}
    table = rule_table("m", model, dataset, ["a", "b"])
    view = tree_view("m", TreeReader(model), ["a", "b"])
    assert {row.conditions[0] for row in table.rows} == conditions
    assert {branch.shown.condition for branch in view.root.children} == conditions
    found, _ = predictions(tmp_path, model, pd.DataFrame({"x": towns, "z": 1}))
    assert found["because"].tolist() == [f"x is {town}" for town in towns]


def test_a_reason_names_the_rows_category_where_the_rule_says_what_it_is_not(tmp_path):
    model = fitted(tmp_path, repeated("pqrstu", "abbbbb"), "y")[0]
    found, _ = predictions(tmp_path, model, pd.DataFrame({"x": ["p", "s"], "z": 1}))
    assert found["because"].tolist() == ["x is p", "x is s (not p)"]


def forest_for(tmp_path, frame, target="churn"):
    return fitted(tmp_path, frame, target, kind="forest", params={"n_estimators": 9})[0]


def assert_pushes_come_first(reason, names, shap, direction):
    """`shap` has the signs that are written, and `direction` is that of the prediction."""
    parts = re.findall(r"(\w+) is [^;]* \(([-+][^)]+)\)", reason)
    for name, size in parts:
        assert float(size) == pytest.approx(shap[names.index(name)], rel=0.01, abs=0.0005)
    pushes = pd.Series(shap * direction, names)
    pushes = pushes[pushes.abs() > pushes.abs().max() / 100]
    against = [name for name in pushes.abs().nlargest(3).index if pushes[name] < 0]
    assert [name for name, _ in parts] == [*pushes[pushes > 0].nlargest(3).index, *against]


@pytest.mark.filterwarnings("ignore:The frame has")
@pytest.mark.parametrize("threshold", [0.02, 0.5, 0.9])
def test_of_two_classes_a_reason_opens_with_what_led_to_the_prediction(tmp_path, threshold):
    model, rows = forest_for(tmp_path, customers()), customers(300, 3)
    left = model.target.levels.index("left")
    model = replace(model, decision=Decision(Cutoff(left, threshold)))
    found, _ = predictions(tmp_path, model, rows)
    assert set(found["churn"]) == {"left", "stayed"}
    shap = model.shap_values(rows)[:, :, left]
    for reason, answer, own in zip(found["because"], found["churn"], shap, strict=True):
        direction = 1 if answer == "left" else -1
        assert_pushes_come_first(reason, model.feature_names_in_, own, direction)
        has_no_push = (own * direction).max() <= np.abs(own).max() / 100
        assert reason.startswith(f"no column points to {answer}; ") == has_no_push
    assert found["because"].str.startswith("no column").any() == (threshold != 0.5)
    assert "because" not in predictions(tmp_path, model, rows, because=False)[0]


@pytest.mark.filterwarnings("ignore:The frame has")
@pytest.mark.parametrize("target", ["plan", "spend"])
def test_so_does_one_of_more_classes_or_of_a_number(tmp_path, target):
    frame = customers().dropna()
    model = forest_for(tmp_path, frame, target)
    found, _ = predictions(tmp_path, model, frame)
    shap = model.shap_values(frame).reshape(len(frame), len(model.feature_names_in_), -1)
    for reason, answer, own in zip(found["because"], found[target], shap, strict=True):
        if model.is_classifier:
            output, direction = model.target.levels.index(answer), 1
        else:
            output, direction = 0, np.sign(float(answer) - model.ensemble.expected_value()[0])
        assert_pushes_come_first(reason, model.feature_names_in_, own[:, output], direction)
