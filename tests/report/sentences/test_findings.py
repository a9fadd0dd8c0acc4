import pytest

from tables import QUICK_TREES, builder_for, customers, finished, metrics_of
from treeport.evaluate.uncertainty.corrected_t_test import Comparison
from treeport.report.sentences.findings import findings
from treeport.scores.score import Score


@pytest.fixture
def metrics(tmp_path):
    found = metrics_of(tmp_path, customers(), models=QUICK_TREES)[0]
    found.leader = "deep"
    return found


def text_of(metrics):
    return " ".join(findings(metrics, metrics.classes))


def test_the_top_tenth_comes_with_its_own_cutoff(tmp_path):
    forest = {"kind": "forest", "params": {"n_estimators": 20, "min_samples_leaf": 5}}
    builder = builder_for(tmp_path, customers(400), **forest)
    model, dataset = finished(builder)[0], builder.dataset
    risks = model.outputs(dataset.values[dataset.test])[:, dataset.profile.positive]
    metrics = metrics_of(tmp_path, customers(400), models={"m": forest})[0]
    assert f"The cut-off for that top 10% is {sorted(risks)[-10]:.3g}." in text_of(metrics)


def test_the_leader_is_called_better_only_than_those_it_beat(metrics):
    metrics.comparisons = [
        Comparison(("stump", "deep"), Score(-0.1), 0.01, better="deep"),
        Comparison(("deep", "twin"), Score(0.0), 1.0),
    ]
    assert "deep is clearly better than stump, and" in text_of(metrics)
    assert "no clear difference between deep and twin" in text_of(metrics)
