"""What is Spark's own: it makes Java code of a query, and shows times in the session's zone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from databases import NEEDS_SPARK, assert_same_answers, run_query, spark
from tables import customers, fitted, with_surprises
from treeport.export.sql import to_sql
from treeport.models.fitted.calibration import Calibration

pytestmark = [*NEEDS_SPARK, pytest.mark.filterwarnings("ignore:The frame has")]


def test_a_calibrated_forest_with_formulas_on_typed_and_all_text_rows(tmp_path):
    clean = {"derive": {"rate": "spend / visits", "kind": "left(plan, 1) || year(joined)"}}
    params = {"n_estimators": 30, "max_depth": 4}
    model = fitted(tmp_path, customers(400), kind="forest", params=params, clean=clean)[0]
    model = replace(model, calibration=Calibration([1.0, 0.4], floor=0.01, slope=1.7))
    rows = with_surprises(customers(100, seed=5))
    assert_same_answers(model, rows, "spark")
    assert_same_answers(model, rows.astype(str).fillna("?"), "spark")


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_a_scorecard(tmp_path, target):
    model = fitted(tmp_path, customers(400), target, "scorecard")[0]
    assert_same_answers(model, with_surprises(customers(100, seed=5)), "spark")


def test_no_java_code_is_made_of_boosted_trees(tmp_path):
    """That of some thousands of trees exhausts the driver's memory."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    frame["y"] = np.digitize(frame["a"] + frame["b"], [-1, 1]).astype(str)
    model = fitted(tmp_path, frame, "y", "boost", {"n_estimators": 30})[0]
    assert_same_answers(model, frame, "spark")
    query = to_sql(model, "spark")
    code = run_query("spark", f"EXPLAIN CODEGEN {query}", frame).iloc[0, 0]
    java = "".join(line for line in code.splitlines() if line.startswith("/*"))
    assert "processNext" in java
    assert [value for value in model.trees.values if f"{value}D" in java] == []


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_the_session_zone_changes_no_prediction(tmp_path, zone):
    times = pd.Series(pd.date_range("2023-11-03", periods=96, freq="h", tz=zone).repeat(5))
    frame = pd.DataFrame({"at": times, "y": np.where(times.dt.hour < 6, "night", "day")})
    model = fitted(tmp_path, frame.to_parquet(), "y", split={"independent": True})[0]
    assert model.predict(frame).tolist() == frame["y"].tolist()
    assert spark().conf.get("spark.sql.session.timeZone") == "America/New_York"
    instants = times if zone else times.dt.tz_localize("UTC")  # over a change of its clocks
    assert_same_answers(model, frame.assign(at=instants), "spark")


def test_a_tree_whose_result_is_filtered(tmp_path):
    model, rows = fitted(tmp_path, customers(400))[0], customers(100, seed=5)
    query = to_sql(model, "spark").removesuffix(";\n")
    result = run_query("spark", f"SELECT * FROM ({query}) WHERE prediction = 'left'", rows)
    assert len(result) == (model.predict(rows) == "left").sum()
