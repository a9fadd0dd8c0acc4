import pytest

from tables import QUICK_TREES, customers, metrics_of
from treeport.evaluate.compare import Comparison
from treeport.evaluate.recommendation import readable_model, recommended_model
from treeport.scores.score import Score

FOREST = {"kind": "forest", "params": {"n_estimators": 1, "max_depth": 1}}


@pytest.fixture
def metrics(tmp_path):
    models = {"forest": FOREST, "deep": QUICK_TREES["deep"], "stump": QUICK_TREES["stump"]}
    found = metrics_of(tmp_path, customers(), models=models)[0]
    found.leader, found.comparisons = "forest", []
    for name, auc in (("forest", 0.9), ("deep", 0.8), ("stump", 0.7)):
        found.models[name].cv["auc"] = Score(auc, auc - 0.1, auc + 0.1)
    return found


@pytest.mark.parametrize(
    ("beaten", "recommended", "readable"),
    [([], "stump", "stump"), (["stump"], "deep", "deep"), (["stump", "deep"], "forest", "deep")],
)
def test_the_simplest_that_is_not_clearly_worse(metrics, beaten, recommended, readable):
    metrics.comparisons = [
        Comparison((name, "forest"), Score(-0.1), 0.01, better="forest") for name in beaten
    ]
    metrics.models[recommended].test["auc"] = Score(0.1, 0, 0.2)  # which must play no part
    assert (recommended_model(metrics), readable_model(metrics)) == (recommended, readable)


def test_a_model_that_could_not_be_compared_is_passed_over(metrics):
    metrics.models["stump"].cv["auc"] = Score(0.7)
    assert recommended_model(metrics) == "deep"
