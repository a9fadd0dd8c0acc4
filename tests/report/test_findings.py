import pytest

from tables import QUICK_TREES, customers, metrics_of
from treeport.evaluate.compare import Comparison
from treeport.report.findings import findings
from treeport.scores.score import Score


@pytest.fixture
def metrics(tmp_path):
    found = metrics_of(tmp_path, customers(), models=QUICK_TREES)[0]
    found.leader = "deep"
    return found


def text_of(metrics):
    found = findings(metrics, "deep", metrics.classes)
    return " ".join([found.unusual_test_rows, *found.others])


@pytest.mark.parametrize(
    ("metric", "value", "words"),
    [
        ("auc", 0.9, ["easier"]),
        ("auc", 0.5, ["harder"]),
        ("auc", 0.7, []),
        ("rmse", 0.9, ["harder"]),
    ],
)
def test_a_test_score_outside_the_cross_validated_interval(metrics, metric, value, words):
    metrics.metric, model = metric, metrics.models["deep"]
    model.cv[metric], model.test[metric] = Score(0.7, 0.6, 0.8), Score(value, 0, 1)
    assert [word for word in ("easier", "harder") if word in text_of(metrics)] == words


def test_the_leader_is_called_better_only_than_those_it_beat(metrics):
    metrics.comparisons = [
        Comparison(("stump", "deep"), Score(-0.1), 0.01, better="deep"),
        Comparison(("deep", "twin"), Score(0.0), 1.0),
    ]
    assert "deep is clearly better than stump, and" in text_of(metrics)
    assert "no clear difference between deep and twin" in text_of(metrics)
