from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from sklearn.dummy import DummyRegressor
from sklearn.metrics import root_mean_squared_error

from tables import QUICK_TREES, config_for, customers, dataset_of, metrics_of
from treeport.errors import InputError
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.evaluate.summary.recommendation import Leaderboard, beats_guessing
from treeport.evaluate.uncertainty.corrected_t_test import CvDesign
from treeport.models.kinds import KINDS
from treeport.scores.score import Score
from treeport.scores.scoring import Scoring

FOREST = {"kind": "forest", "params": {"n_estimators": 30, "min_samples_leaf": 5}}
MODELS = {"forest": FOREST, "deep": QUICK_TREES["deep"], "stump": QUICK_TREES["stump"]}
QUICK_CV = {"folds": 4, "repeats": 1}


@pytest.fixture(scope="module")
def metrics(tmp_path_factory):
    return metrics_of(tmp_path_factory.mktemp("run"), customers(), models=MODELS, cv=QUICK_CV)[0]


@pytest.mark.parametrize(
    ("deep", "stump", "recommended", "readable"),
    [
        ((0.87, 0.509), (0.861, 0.509), "stump", "stump"),
        ((0.87, 0.509), (0.89, 0.511), "deep", "deep"),  # over 2% more loss
        ((0.87, 0.509), (0.859, 0.4), "deep", "deep"),  # under nine tenths of the gain
        ((0.85, 0.5), (0.7, 0.6), "forest", "deep"),
        ((np.nan, np.nan), (0.7, 0.6), "forest", "stump"),
    ],
)
def test_a_simpler_model_must_be_close_in_loss_and_in_gain(
    metrics, deep, stump, recommended, readable
):
    for name, (auc, loss) in {"forest": (0.9, 0.5), "deep": deep, "stump": stump}.items():
        # However wide the intervals are, they do not make models close.
        metrics.models[name].cv.update(auc=Score(auc, 0.5, 1), log_loss=Score(loss, 0, 9))
    metrics.models[recommended].test["auc"] = Score(0.1, 0, 0.2)  # which must play no part
    ranking = Leaderboard.of(metrics)
    assert ranking.leader == "forest"
    assert (ranking.recommended, ranking.readable(ranking.recommended)) == (recommended, readable)


def test_a_kind_can_be_readable_and_fairly_simple_without_rules(metrics, monkeypatch):
    monkeypatch.setitem(KINDS, "card", replace(KINDS["boost"], complexity=2, is_readable=True))
    models = metrics.models | {"card": structs.replace(metrics.models["forest"], kind="card")}
    board = Leaderboard(models, metrics.metric, "log_loss", metrics.baseline.cv)
    assert board.by_simplicity == ["stump", "deep", "card", "forest"]
    assert board.readable("card") == "card"
    assert board.with_rules("card") in ("stump", "deep")


def test_of_models_that_tie_the_one_with_less_loss_leads(metrics):
    for name, loss in {"forest": 0.3, "deep": 0.2, "stump": 0.4}.items():
        metrics.models[name].cv.update(auc=Score(1.0), log_loss=Score(loss))
    assert Leaderboard.of(metrics).leader == "deep"


def smooth(n_rows=300):
    x = np.random.default_rng(0).normal(size=(n_rows, 5))
    return pd.DataFrame(x[:, :4], columns=list("abcd")).assign(y=x @ [1, 1, 1, 1, 0.3])


def test_a_small_table_does_not_hide_a_better_model(tmp_path):
    found = metrics_of(tmp_path, smooth(80), "y", models=MODELS, cv=QUICK_CV)[0]
    assert (found.leader, found.recommended, found.use) == ("forest", "forest", None)


@pytest.mark.parametrize("has_classes", [False, True])
def test_if_nothing_beats_guessing_the_simplest_is_named(tmp_path, has_classes):
    noise = np.random.default_rng(1).normal(size=300)
    frame = smooth().assign(y=noise > 0 if has_classes else noise)
    found = metrics_of(tmp_path, frame, "y", models=MODELS, cv=QUICK_CV)[0]
    assert not any(model.beats_guessing for model in found.models.values())
    assert found.recommended == "stump"


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([9.9, 9.89, 9.91, 9.9], True),  # slight, but steady
        ([3, 12, 4, 9], True),  # large, but unsteady
        ([9.5, 10.4, 9.7, 10.1], False),
        ([np.nan] * 4, False),
    ],
)
def test_what_counts_as_beating_guessing(errors, expected):
    own, guessing = {"rmse": np.array(errors, float)}, {"rmse": np.full(4, 10.0)}
    assert beats_guessing(own, guessing, CvDesign(4, 1 / 3), Scoring()) == expected


def test_guessing_is_cross_validated_on_the_same_folds(tmp_path):
    settings = {"models": {"stump": MODELS["stump"]}, "cv": QUICK_CV}
    dataset = dataset_of(tmp_path, smooth(), "y", **settings)
    X, y = dataset.values, dataset.target
    errors = [
        root_mean_squared_error(y[held], DummyRegressor().fit(X[kept], y[kept]).predict(X[held]))
        for kept, held in outer_folds(config_for(tmp_path, smooth(), "y", **settings), dataset)
    ]
    baseline = metrics_of(tmp_path, smooth(), "y", **settings)[0].baseline
    assert baseline.cv["rmse"].value == pytest.approx(np.mean(errors))


def test_use_must_name_a_model(tmp_path):
    with pytest.raises(InputError, match=r"`use` cannot be 'forrest'.*Did you mean 'forest'"):
        config_for(tmp_path, customers(), use="forrest")
