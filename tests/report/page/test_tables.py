"""The figures in the page's tables, against pandas and scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from tables import config_for, dataset_of, finished
from treeport.dataset.prepare import Preparation
from treeport.evaluate.scoring.error_spread import error_spread
from treeport.models.builder import ModelBuilder
from treeport.report.page.class_table import class_table
from treeport.report.page.rule_table import rule_table


def fitted(folder, frame, **settings):
    models = {"tree": {"kind": "cart", "params": {"max_depth": 2}}}
    config = config_for(folder, frame, "y", models=models, **settings)
    dataset = Preparation(config).dataset()
    return finished(ModelBuilder(config, dataset, "tree"))[0], dataset


def test_a_rule_has_the_counts_of_the_rows_that_meet_its_words(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(0, 50, 600), "b": rng.integers(0, 50, 600)})
    frame["y"] = (rng.random(600) < (frame["a"] > 30) * 0.4 + (frame["b"] > 20) * 0.2) * 1
    model, dataset = fitted(tmp_path, frame)
    rows = pd.DataFrame(dataset.values, columns=["a", "b"]).assign(y=dataset.target)
    rules = rule_table("tree", model, dataset, ["0", "1"]).rows
    assert len(rules) == 4
    for rule in rules:
        query = " and ".join(rule.conditions).replace("≤", "<=").replace("≥", ">=")
        query = re.sub(r"(\w) is (\d+) to (\d+)", r"\2 <= \1 <= \3", query)
        for side, own in (
            (rule.train, rows.iloc[dataset.train]),
            (rule.test, rows.iloc[dataset.test]),
        ):
            met = own.query(query)["y"]
            assert side == pytest.approx((len(met), met.mean(), met.mean() / own["y"].mean()))
    risks = [rule.train.outcome for rule in rules]
    assert risks == sorted(risks, reverse=True)


def test_a_regression_errs_most_where_the_noise_is(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=600), "site": rng.choice(list("abc"), 600)})
    frame["y"] = frame["x"] + rng.normal(size=600) * np.where(frame["site"] == "b", 5, 0.3)
    model, dataset = fitted(tmp_path, frame)
    values = dataset.values[dataset.test]
    sizes = np.abs(model.outputs(values)[:, 0] - dataset.target[dataset.test])
    found, at_b = error_spread(model, dataset, ["site"]), values[:, 1] == 1
    [worst] = found.worst
    assert worst[:4] == ("site", "b", at_b.sum(), pytest.approx(sizes[at_b].mean()))
    assert np.mean(sizes <= found.half) == pytest.approx(0.5, abs=0.01)
    assert np.mean(sizes <= found.nine_tenths) == pytest.approx(0.9, abs=0.01)
    assert sum(part.rows for part in found.by_prediction) == len(sizes)


def test_every_one_of_many_classes_has_its_row():
    rng = np.random.default_rng(0)
    actual = rng.integers(0, 25, 2000)
    predicted = np.where(rng.random(2000) < 0.3, (actual + 1) % 25, actual)
    rows = class_table(confusion_matrix(actual, predicted).tolist(), list(map(str, range(25))))
    precision, recall, _, counts = precision_recall_fscore_support(actual, predicted)
    assert {row.name: row[1:5] for row in rows} == {
        str(at): (counts[at], recall[at], precision[at], str((at + 1) % 25)) for at in range(25)
    }


def test_text_among_numbers_is_not_counted_as_missing_from_the_file(tmp_path):
    boats = [*map(str, range(1, 21)), "C", "D"] * 4 + [None] * 112
    frame = pd.DataFrame({"boat": boats, "x": np.arange(200) % 7, "y": np.arange(200) % 3 == 0})
    boat = dataset_of(tmp_path, frame, "y").profile.columns[0]
    assert (boat.type, boat.missing, boat.distinct) == ("number", 112, 22)
    assert "(8) is taken as missing" in boat.note


def test_a_class_with_one_test_row_has_no_recall_or_precision():
    common, rare = class_table([[20, 0], [0, 1]], ["a", "b"])
    assert (common.recall, common.precision, rare.rows) == (1, 1, 1)
    assert np.isnan([rare.recall, rare.precision]).all()
