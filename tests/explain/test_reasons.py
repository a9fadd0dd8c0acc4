import re

import numpy as np
import pandas as pd
import pytest

from tables import TREES, customers, fitted, predictions, repeated
from treeport.explain.rules import rules_text


@pytest.mark.parametrize("name", TREES)
def test_a_trees_reason_is_one_of_its_rules(tmp_path, name):
    model, dataset = fitted(tmp_path, customers(), **TREES[name])
    found, _ = predictions(tmp_path, model, customers().dropna())
    rules = dict(re.findall(r"\. If (.*)\n +then \w+ is (.*)", rules_text(model, dataset)))
    found = found[~found["because"].str.contains("treated like")]
    assert len(found) > 150
    answers = [rules[reason] for reason in found["because"]]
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


@pytest.mark.filterwarnings("ignore:The frame has")
def test_a_forests_reason_is_its_largest_shap_values_towards_the_positive_class(tmp_path):
    model, rows = (
        fitted(tmp_path, customers(), kind="forest", params={"n_estimators": 9})[0],
        customers(20, 3),
    )
    found, _ = predictions(tmp_path, model, rows)
    assert set(found["churn"]) == {"left", "stayed"}
    for reason, shap in zip(found["because"], model.shap_values(rows), strict=True):
        own = shap[
            :, model.target.levels.index("left")
        ]  # the positive class, whatever is predicted
        top = np.abs(own).argmax()
        assert re.match(
            rf"{model.feature_names_in_[top]} is \S+ \({re.escape(f'{own[top]:+.3f}')}\); ", reason
        )
    assert "because" not in predictions(tmp_path, model, rows, because=False)[0]
