import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor

from tables import config_for, tuned_model
from treeport.dataset.prepare import Preparation
from treeport.models.builder import ModelBuilder
from treeport.models.exact.forest_tuning import large_forests_error
from treeport.models.exact.settings import ExactParams
from treeport.models.trainer import TrainingSet
from treeport.scores.metrics import unit_of


def chosen(folder, frame, **split):
    config = config_for(folder, frame, "y", split=split)
    return tuned_model(ModelBuilder(config, Preparation(config).dataset(), "forest")).params


def normal(n_rows, n_columns):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x"), random


def test_small_forests_foretell_a_large_ones_out_of_bag_error():
    X, random = normal(4000, 3)
    y = X["x0"].to_numpy() + random.normal(size=len(X))
    training = TrainingSet.of(X.to_numpy(), np.zeros(3, int), y, 0, np.ones(len(y)))
    error = (
        large_forests_error(ExactParams(bootstrap=True), training, []) * unit_of(y) ** 2 / len(y)
    )
    large = RandomForestRegressor(120, oob_score=True, random_state=0).fit(X, y)
    assert error == pytest.approx(np.mean((large.oob_prediction_ - y) ** 2), rel=0.05)


def test_a_clean_signal_in_few_columns_gets_small_leaves_and_many_columns(tmp_path):
    X, _ = normal(800, 12)
    params = chosen(tmp_path, X.assign(y=X["x0"] * X["x1"] + X["x2"]), independent=True)
    assert params["max_features"] == 0.8
    assert params["min_samples_leaf"] <= 3


def test_a_noisy_target_gets_large_leaves(tmp_path):
    X, random = normal(2000, 3)
    frame = X.assign(y=X["x0"] + 3 * random.normal(size=len(X)))
    assert chosen(tmp_path, frame, independent=True)["min_samples_leaf"] == 20


def test_relatives_in_the_bag_do_not_win_it_small_leaves(tmp_path):
    people, random = normal(400, 3)
    people = people.assign(y=people["x0"] + 3 * random.normal(size=400))
    rows = people.loc[people.index.repeat(4)]
    rows += random.normal(size=rows.shape) / 1000
    assert chosen(tmp_path, rows, independent=True)["min_samples_leaf"] == 1
    grouped = chosen(tmp_path, rows.assign(person=rows.index), group="person")
    assert grouped["min_samples_leaf"] == 20
