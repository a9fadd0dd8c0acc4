import numpy as np
import pandas as pd
import pytest

from tables import config_for
from treeport.config import complete
from treeport.dataset.prepare import Preparation
from treeport.errors import InputError
from treeport.models.builder import ModelBuilder
from treeport.models.objectives import scoring_of_model, shared_scoring
from treeport.models.specs import model_specs
from treeport.scores.scoring import Scoring


def boost(**params):
    return {"kind": "boost", "params": params}


def config_of(*models, metric=None):
    named = {f"m{index}": model for index, model in enumerate(models)}
    return complete({"data": "x.csv", "target": "y", "models": named, "search": {"metric": metric}})


POISSON, TREE = boost(loss="poisson"), {"kind": "cart"}
LOW, HIGH = (boost(loss="quantile", quantile=level) for level in (0.1, 0.9))


@pytest.mark.parametrize(
    ("models", "metric", "expected"),
    [
        ([TREE], None, Scoring()),
        ([TREE], "mae", Scoring()),
        ([POISSON, POISSON], None, Scoring("poisson_deviance")),
        ([POISSON], "gini", Scoring("poisson_deviance")),
        ([POISSON, TREE], None, Scoring(others=("poisson_deviance",))),
        ([boost(loss="tweedie", power=1.2)], None, Scoring("tweedie_deviance", power=1.2)),
        ([HIGH, TREE], "pinball", Scoring("pinball", quantile=0.9)),
        ([LOW, HIGH], None, Scoring(others=("pinball",), quantile=0.1)),
        ([{"kind": "boost", "grid": {"loss": ["poisson", "gamma"]}}], None, Scoring()),
    ],
)
def test_models_are_compared_by_a_loss_that_they_share(models, metric, expected):
    assert shared_scoring(config_of(*models, metric=metric)) == expected


def test_each_model_keeps_its_own_quantile():
    config = config_of(LOW, HIGH)
    own = scoring_of_model(shared_scoring(config), model_specs(config)["m1"])
    assert own == Scoring("pinball", quantile=0.9)
    with pytest.raises(InputError, match="cannot compare models that differ in `quantile`"):
        shared_scoring(config_of(LOW, HIGH, metric="pinball"))


def noisy():
    """The mean is the same everywhere, and only the spread depends on x."""
    rng = np.random.default_rng(0)
    x = rng.random(800)
    return pd.DataFrame({"x": x, "y": rng.normal(size=800) * (0.1 + 3 * x)})


@pytest.mark.parametrize("others", [{}, {"tree": TREE}])
def test_a_quantile_model_is_searched_by_the_pinball_loss(tmp_path, others):
    model = boost(loss="quantile", quantile=0.9, max_leaf_nodes=3) | {
        "grid": {"n_estimators": [1, 40]}
    }
    config = config_for(tmp_path, noisy(), "y", models={"m": model, **others})
    builder = ModelBuilder(config, Preparation(config).dataset(), "m")
    found = builder.search(builder.dataset.train)
    assert (found.metric, found.chosen) == ("pinball", {"n_estimators": 40})


def test_a_deviance_is_refused_for_a_target_that_it_does_not_take(tmp_path):
    settings = {"models": {"m": TREE}, "search": {"metric": "poisson_deviance"}}
    config = config_for(tmp_path, noisy(), "y", **settings)
    with pytest.raises(InputError, match="needs a target that is never negative, but the least y"):
        ModelBuilder(config, Preparation(config).dataset(), "m")


def test_a_loss_for_numbers_keeps_small_counts_from_being_classes(tmp_path):
    frame = noisy().assign(y=np.arange(800) % 3)
    config = config_for(tmp_path, frame, "y", models={"m": POISSON})
    assert Preparation(config).dataset().profile.task == "regression"
