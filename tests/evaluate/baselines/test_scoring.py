import numpy as np
import pandas as pd
import pytest

from tables import QUICK_TREES, config_for, customers, metrics_of
from treeport.dataset.prepare import Preparation
from treeport.evaluate.baselines.scoring import score_baselines
from treeport.report.sentences.answer import answer
from treeport.scores.score import Score

TREE = {"models": {"tree": {"kind": "cart", "params": {"max_depth": 4}}}, "cv": {"repeats": 1}}


def shops(seasonal):
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [pd.date_range("2010", periods=96, freq="MS"), list("abcdefgh")], names=["month", "shop"]
    )
    steps = rng.normal(size=(96, 8))
    sales = (
        np.tile(rng.normal(0, 20, (12, 8)), (8, 1)) + steps if seasonal else steps.cumsum(axis=0)
    )
    return index.to_frame(index=False).assign(sales=100 + sales.ravel(), x=rng.normal(size=768))


@pytest.mark.parametrize("seasonal", [False, True])
def test_the_folds_choose_the_naive_forecast(tmp_path, seasonal):
    frame = shops(seasonal)
    metrics, _ = metrics_of(tmp_path, frame, "sales", split={"time": "month"}, **TREE)
    learned, tested = frame[: metrics.rows.train], frame[metrics.rows.train :]

    def keys(rows):
        return rows["shop"] + (rows["month"].dt.month * seasonal).astype(str)

    errors = tested["sales"] - keys(tested).map(learned.groupby(keys(learned))["sales"].last())
    naive = metrics.baseline.naive
    assert naive.method == ("the value a year before" if seasonal else "the last known value")
    assert naive.test["rmse"].value == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-5)
    if seasonal:
        assert naive.cv["rmse"].value < 3


def test_the_answer_says_when_a_linear_model_is_as_good(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 3))
    frame = pd.DataFrame(x[:, :2], columns=["a", "b"])
    metrics, _ = metrics_of(tmp_path, frame.assign(y=x @ [1, 1, 0.5]), "y", **TREE)
    assert metrics.baseline.naive is None
    assert metrics.baseline.linear.test["rmse"].value == pytest.approx(0.5, abs=0.07)
    assert answer(metrics, []).against_rivals.startswith("A plain ridge regression does better in")
    metrics, _ = metrics_of(tmp_path, frame.assign(y=np.abs(x[:, 0]) + x[:, 2] / 2), "y", **TREE)
    assert answer(metrics, []).against_rivals == ""


def test_a_baseline_makes_the_same_decision_as_the_models(tmp_path):
    settings = {"models": QUICK_TREES, "cv": {"repeats": 1}}
    usual, eager = (
        metrics_of(tmp_path, customers(), decision={"threshold": threshold}, **settings)[0]
        for threshold in (0.5, 0.02)
    )
    caught = [one.baseline.linear.test["sensitivity"].value for one in (usual, eager)]
    assert caught[0] < 0.9 < caught[1]


def test_the_test_rows_teach_a_baseline_nothing(tmp_path):
    config = config_for(tmp_path, shops(True), "sales", split={"time": "month"}, **TREE)
    dataset = Preparation(config).dataset()
    before = score_baselines(config, dataset)
    dataset.target[dataset.test], dataset.values[dataset.test] = 0, 0
    for name, after in score_baselines(config, dataset).items():
        assert after.method == before[name].method
        assert after.by_fold["rmse"].tolist() == before[name].by_fold["rmse"].tolist()


def test_the_answer_says_when_the_naive_forecast_wins_on_the_later_rows(tmp_path):
    frame = shops(False)
    frame["sales"] += 20 * frame["x"]
    metrics, _ = metrics_of(tmp_path, frame, "sales", split={"time": "month"}, **TREE)
    metrics.baseline.naive.test["rmse"] = Score(metrics.models["tree"].test["rmse"].value / 2)
    assert "does better on the test rows, though not in" in answer(metrics, []).against_rivals


def test_the_linear_model_gets_the_words_of_a_text(tmp_path):
    rng = np.random.default_rng(0)
    words = np.array([f"word{chr(97 + i)}{chr(97 + j)}" for i in range(6) for j in range(6)])
    chosen = rng.choice(words, (600, 5))
    frame = pd.DataFrame({"note": list(map(" ".join, chosen)), "x": rng.normal(size=600)})
    frame["y"] = 3 * np.isin(chosen, words[:2]).any(axis=1) + rng.normal(size=600)
    config = config_for(tmp_path, frame, "y", **TREE)
    dataset = Preparation(config).dataset()
    assert dataset.word_sources
    assert score_baselines(config, dataset)["linear"].test["rmse"].value < 1.2
