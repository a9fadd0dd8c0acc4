import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_pinball_loss

from tables import dataset_of, metrics_of
from treeport.report.page.headline import headline
from treeport.report.sentences.answer import answer
from treeport.report.sentences.terminal import terminal_summary

CV = {"repeats": 1}


def boost(**params):
    return {"kind": "boost", "params": {"n_estimators": 30, "max_leaf_nodes": 3} | params}


def claims(least_risk=0.05):
    rng = np.random.default_rng(0)
    age, exposure = rng.integers(18, 80, 4000), rng.uniform(0.2, 1, 4000).round(3)
    counts = rng.poisson(np.where(age < 30, 0.8, least_risk) * exposure)
    return pd.DataFrame({"age": age, "exposure": exposure, "rate": counts / exposure})


@pytest.mark.parametrize("loss", ["poisson", "tweedie", "squared_error"])
def test_a_target_that_is_mostly_zero_leads_with_its_tenths(tmp_path, loss):
    models = {"m": boost(loss=loss)}
    metrics, profile = metrics_of(
        tmp_path, claims(), "rate", weight="exposure", models=models, cv=CV
    )
    said, deciles = answer(metrics, []), metrics.models["m"].deciles
    assert metrics.metric == ("rmse" if loss == "squared_error" else f"{loss}_deviance")
    assert deciles[-1].actual.low < 0.8 < deciles[-1].actual.high
    times = deciles[-1].actual.value / deciles[0].actual.value
    assert said.advice.title == "Use m"
    assert f"highest has {times:.0f} times as much rate as the tenth that it" in said.quality
    assert "off by" not in terminal_summary(metrics, profile, [])
    assert "Gini" in headline(metrics, []).caption


def test_a_bottom_tenth_of_zeros_gives_no_ratio(tmp_path):
    models = {"m": {"kind": "cart", "params": {"max_depth": 1}}}
    metrics, _ = metrics_of(tmp_path, claims(0), "rate", weight="exposure", models=models, cv=CV)
    assert answer(metrics, []).quality.endswith("and the tenth that it ranks lowest has none.")
    assert metrics.models["m"].test["poisson_deviance"].has_interval


def delays():
    rng = np.random.default_rng(0)
    distance = rng.uniform(1, 50, 1500)
    return pd.DataFrame({"distance": distance, "delay": rng.normal(size=1500) * distance})


def test_a_quantile_is_judged_against_guessing_that_quantile(tmp_path):
    models = {"m": boost(loss="quantile", quantile=0.9)}
    metrics, _ = metrics_of(tmp_path, delays(), "delay", models=models, cv=CV)
    dataset = dataset_of(tmp_path, delays(), "delay")
    learned, tested = np.split(dataset.target, [dataset.n_train])
    guess = np.quantile(learned, 0.9, method="inverted_cdf")
    assert (metrics.metric, metrics.baseline.guess) == ("pinball", guess)
    expected = mean_pinball_loss(tested, np.full(len(tested), guess), alpha=0.9)
    assert metrics.baseline.test["pinball"].value == pytest.approx(expected)
    assert metrics.baseline.linear.method == "quantile regression"
    said = answer(metrics, [])
    assert said.advice.title == "Use m"
    assert said.quality.startswith("It predicts a value that 90% of rows should not exceed, and ")


def test_beside_other_models_a_quantile_is_still_judged_by_its_own_loss(tmp_path):
    models = {f"q{n}": boost(loss="quantile", quantile=n / 100) for n in (10, 90)}
    metrics, _ = metrics_of(tmp_path, delays(), "delay", models=models, use="q90", cv=CV)
    assert metrics.metric == "rmse"
    assert all(model.beats_guessing for model in metrics.models.values())
    assert answer(metrics, []).advice.title == "Use q90"
