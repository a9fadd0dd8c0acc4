import numpy as np
import pandas as pd
import pytest

from tables import QUICK_TREES, customers, metrics_of, readings
from treeport.report.sentences.cautions import cautions
from treeport.scores.score import Score

SETTINGS = {"models": QUICK_TREES, "cv": {"folds": 4, "repeats": 1}}


@pytest.mark.parametrize(
    ("metric", "value", "words"),
    [
        ("auc", 0.9, ["easier"]),
        ("auc", 0.5, ["harder"]),
        ("auc", 0.7, []),
        ("rmse", 0.9, ["harder"]),
    ],
)
def test_a_test_score_outside_the_cross_validated_interval(tmp_path, metric, value, words):
    metrics, profile = metrics_of(tmp_path, customers(), **SETTINGS)
    metrics.metric, model = metric, metrics.models[metrics.recommended]
    model.cv[metric], model.test[metric] = Score(0.7, 0.6, 0.8), Score(value, 0, 1)
    text = " ".join(cautions(metrics, profile))
    assert [word for word in ("easier", "harder") if word in text] == words


def test_only_what_could_change_the_decision_and_the_gravest_first(tmp_path):
    frame = customers(400)
    frame["refunded"] = ((frame["churn"] == "left") & (frame["visits"] > 1)) * 1
    frame["debt"] = np.where(np.arange(400) % 20, np.arange(400) % 50, -999)
    frame.loc[:79, "churn"] = None
    frame = pd.concat([frame, frame[100:130]])
    metrics, profile = metrics_of(tmp_path, frame, clean={"keep": ["refunded"]}, **SETTINGS)
    assert any("repeat another row" in warning for warning in metrics.warnings)
    assert any("read.not_missing" in warning for warning in metrics.warnings)
    leak, unlabelled, *others = cautions(metrics, profile)
    assert leak.startswith("refunded may give the answer away")
    assert unlabelled.startswith("19% of the rows have no churn.")
    for word in ("refunded", "repeat", "read.", "clean."):
        assert word not in " ".join(others)


def test_other_models_faults_stay_with_them(tmp_path):
    frame = readings().assign(y=lambda rows: rows["y"] + 50 * (rows.index >= 450))
    metrics, profile = metrics_of(tmp_path, frame, "y", split={"time": "when"}, **SETTINGS)
    assert all("too narrow" in model.warnings[0] for model in metrics.models.values())
    for said in (cautions(metrics, profile), metrics.warnings):
        [about_ranges] = [one for one in said if "too narrow" in one]
        assert f"ranges of {metrics.recommended} hold" in about_ranges
