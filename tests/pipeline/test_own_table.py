"""`treeport init`, `run` and `predict` on tables that are not the Titanic."""

import numpy as np
import pandas as pd
import pytest
import yaml

from running import QUICK, metrics_in, run, set_up
from tables import customers


def test_init_then_run_with_no_edits(tmp_path):
    frame = customers(300)
    is_left = frame["churn"] == "left"
    frame.insert(0, "Customer ID", [f"{i:05}" for i in range(300)])
    frame = frame.assign(
        closed=is_left, odour=np.where(is_left, frame["visits"] % 2, 2 + frame["visits"] % 2)
    )
    frame.to_csv(tmp_path / "my {table}: 'x'.csv", sep=";", decimal=",", index=False)
    run(tmp_path, "treeport", "init", "my {table}: 'x'.csv", "--target", "CHURN")
    assert yaml.safe_load((tmp_path / "config.yaml").read_bytes())["id"] == "Customer ID"
    output = run(tmp_path, "treeport", "run")
    metrics, page = (
        metrics_in(tmp_path / "results"),
        (tmp_path / "results/report.html").read_text(encoding="utf-8"),
    )
    assert (list(metrics["models"]), list(metrics["suspects"])) == (
        ["cart", "scorecard", "forest", "boost"],
        ["odour"],
    )
    for text in (output, page):
        assert metrics["left_out"]["closed"] in text
        assert metrics["suspects"]["odour"] in text
    assert output.rstrip().endswith("report.html")
    forest = metrics["models"]["forest"]
    assert 0.7 < forest["without_suspects"]["auc"]["value"] < 0.97 < forest["test"]["auc"]["value"]
    assert metrics["models"]["cart"]["leaves"] <= 31


def test_a_folder_of_parts_is_a_table_and_a_changed_part_is_noticed(tmp_path):
    frame, parts = customers(80), tmp_path / "parts"
    parts.mkdir()
    frame[:50].to_parquet(parts / "0.parquet", index=False)
    frame[50:].to_parquet(parts / "1.parquet", index=False)
    models = {"stump": {"kind": "cart", "params": {"max_depth": 1}}}
    config = {"data": "parts", "predict": "parts", "target": "churn", "models": models}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    predictions = "results/models/stump/predictions.csv"
    run(tmp_path, "treeport", "run", predictions)
    assert len(pd.read_csv(tmp_path / predictions)) == 80
    frame[50:70].to_parquet(parts / "1.parquet", index=False)
    run(tmp_path, "treeport", "run")
    assert len(pd.read_csv(tmp_path / predictions)) == 70
    assert metrics_in(tmp_path / "results")["rows"]["train"] < 60
    run(tmp_path, "treeport", "verify")


def test_a_rare_class_is_named_and_keeps_its_probability(tmp_path):
    frame = pd.DataFrame({"x": np.arange(21) % 11 / 2, "y": ["a"] + ["b"] * 10 + ["c"] * 10})
    run(set_up(tmp_path, frame, "y", search={"folds": 5}, predict="table.csv"), "treeport", "run")
    warnings = " ".join(metrics_in(tmp_path / "results")["warnings"])
    assert "hardly be learned: 'a'" in warnings
    assert "3 usable folds in place of 5" in warnings
    proportions = pd.read_csv(tmp_path / "results/models/forest/predictions.csv")[
        ["p_a", "p_b", "p_c"]
    ]
    assert proportions.sum(axis=1).tolist() == pytest.approx([1] * 21)


def test_an_undefined_auc_is_null(tmp_path):
    frame = customers(80).assign(day=range(80))
    frame.loc[55:, "churn"] = "stayed"
    run(set_up(tmp_path, frame, split={"time": "day"}, **QUICK), "treeport", "run")
    test = metrics_in(tmp_path / "results")["models"]["tree"]["test"]
    assert test["auc"] == {"value": None, "low": None, "high": None}
    assert test["accuracy"]["value"] > 0


@pytest.mark.parametrize(
    "y", [list("ababab"), [0.5, 1.7, 2.2, 4.1, 3.3, 9.9]], ids=["classes", "numbers"]
)
def test_six_rows_are_enough(tmp_path, y):
    run(set_up(tmp_path, pd.DataFrame({"x": [1, 7, 2, 9, 3, 8], "y": y}), "y"), "treeport", "run")
    assert metrics_in(tmp_path / "results")["rows"]["test"] == 2


def test_a_search_goes_on_when_no_fold_has_both_classes(tmp_path):
    frame = customers(200).assign(day=range(200), churn=np.isin(range(200), [1, 2, 180, 190]))
    run(set_up(tmp_path, frame, split={"time": "day"}, **QUICK), "treeport", "run")
    assert "went by accuracy" in " ".join(metrics_in(tmp_path / "results")["warnings"])


def test_extreme_scales(tmp_path):
    frame = customers().assign(
        depth=lambda rows: np.where(rows["visits"] > 5, -1.7e308, rows["visits"])
    )
    frame["size"] = (frame["visits"] + np.sin(range(200))) * 1e160
    run(set_up(tmp_path, frame.drop(columns="visits"), "size", **QUICK), "treeport", "run")
    assert metrics_in(tmp_path / "results")["models"]["tree"]["test"]["r2"]["value"] > 0.5


def test_odd_names_for_models_and_folders(tmp_path):
    models = {"Baum 'é' \"1\" (树)+": {"kind": "c45", "params": {"pruning": "post"}}}
    run(set_up(tmp_path, customers(), results="my résults [1]", models=models), "treeport", "run")
    assert list(metrics_in(tmp_path / "my résults [1]")["models"]) == list(models)
    run(tmp_path, "treeport", "verify")
