import numpy as np
import pandas as pd
import pytest

from tables import metrics_of


def trend():
    """In time order. The latest quarter, which is tested on, no longer depends on x."""
    day, rng = np.arange(200), np.random.default_rng(0)
    x = rng.normal(size=200)
    y = np.where(day < 150, 5 * x, 1) + rng.normal(size=200)
    return pd.DataFrame({"day": day, "x": x, "y": y})


@pytest.fixture(scope="module")
def metrics(tmp_path_factory):
    models = {
        "flat": {"kind": "cart", "params": {"min_samples_split": 1000}},
        "deep": {"kind": "cart", "params": {"max_depth": 3}},
    }
    settings = {"models": models, "split": {"time": "day"}, "search": {"metric": "rmse"}}
    return metrics_of(tmp_path_factory.mktemp("trend"), trend(), "y", **settings)[0]


def test_the_leader_has_the_least_cross_validated_error_whatever_the_test_rows_say(metrics):
    flat, deep = metrics.models.values()
    assert flat.test["rmse"].value < deep.test["rmse"].value
    assert flat.cv["rmse"].value > deep.cv["rmse"].value
    assert metrics.leader == "deep"


def test_the_baseline_is_the_mean_of_the_training_rows(metrics):
    train, test = trend()["y"][:150], trend()["y"][150:]
    assert metrics.baseline.guess == pytest.approx(train.mean())
    assert metrics.baseline.test["mae"].value == pytest.approx((test - train.mean()).abs().mean())
