import re

import numpy as np
import pandas as pd
import pytest

from tables import customers, fitted, repeated
from treeport import TreeClassifier
from treeport.explain.rules import rules_text
from treeport.explain.tree_reader import TreeReader


def rules_of(tmp_path, frame, **settings):
    reader = TreeReader(fitted(tmp_path, frame, "y", **settings)[0])
    return {reader.rule(conditions) for _, conditions in reader.leaves()}


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (range(1, 8), "aabbbaa", {"x ≤ 2", "x is 3 to 5", "x ≥ 6"}),
        ([1, 2, 3, 4, 5], "abbba", {"x is 1", "x is 2 to 4", "x is 5"}),
        ([0, 1], "ab", {"x is 0", "x is 1"}),
        ([0.5, 1.5, 2.5], "aba", {"x ≤ 1", "x is 1 to 2", "x > 2"}),
        (1700000000 + np.arange(1, 5), "aabb", {"x ≤ 1700000002", "x ≥ 1700000003"}),
        (1e-9 * np.arange(1, 5), "aabb", {"x ≤ 2.5e-09", "x > 2.5e-09"}),
        (1 + 1e-9 * np.arange(0, 8, 2), "aabb", {"x ≤ 1.000000003", "x > 1.000000003"}),
        (["2024-01-01", "2024-01-02", "2024-01-03"], "abb", {"x ≤ 2024-01-01", "x ≥ 2024-01-02"}),
        ([1, 2, "?"], "aab", {"x is not missing", "x is missing"}),
        ([1, 2, "?"], "aba", {"x is 1 (or missing)", "x is 2"}),
        ("pqrstu", "abbbbb", {"x is p", "x is not p"}),
    ],
)
def test_rules_are_merged_and_in_the_users_words(tmp_path, x, y, expected):
    assert rules_of(tmp_path, repeated(x, y)) == expected


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([0] * 30 + [1] * 2, ["x is 0", "x is 1"]),
        ([0] * 30 + [3] * 2, ["x ≤ 1", "x ≥ 2"]),
        ([0] * 15 + [1] * 15 + [2] * 2, ["x ≤ 1", "x ≥ 2"]),
    ],
)
def test_a_rare_extreme_is_no_limit_unless_the_column_is_a_flag(x, expected):
    tree = TreeClassifier().fit(pd.DataFrame({"x": x}), ["a"] * 30 + ["b"] * 2)
    assert tree.rules()["condition"].tolist() == expected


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


def test_the_widest_rule_comes_first(tmp_path):
    text = rules_text(*fitted(tmp_path, customers(), params={"max_depth": 3}))
    counts = list(map(int, re.findall(r"training: (\d+) row", text)))
    assert counts == sorted(counts, reverse=True) != sorted(counts)


def test_rules_count_real_rows_and_call_a_weighted_figure_weighted(tmp_path):
    frame = customers().assign(w=lambda rows: 1 + rows["visits"])
    params = {"max_depth": 2, "class_weight": "balanced"}
    assert "weighted" not in rules_text(*fitted(tmp_path, frame, params=params))
    text = rules_text(*fitted(tmp_path, frame, params=params, weight="w"))
    counts = re.findall(r"right \(weighted\), (\d+) where churn is left", text)
    assert sum(map(int, counts)) == (frame["churn"] == "left").sum()


def test_a_value_that_never_reaches_a_threshold_does_not_lengthen_it(tmp_path):
    """Midway between 0.45 and 0.48 is 0.46499999999999997, and 0.465 is in the other branch."""
    frame = repeated([0.45, 0.48, 0.465, 0.45, 0.48], "abccc").assign(side=list("llrrr") * 12)
    assert rules_of(tmp_path, frame, clean={"keep": ["side"]}) == {
        "side is l and x ≤ 0.465",
        "side is l and x > 0.465",
        "side is r",
    }
