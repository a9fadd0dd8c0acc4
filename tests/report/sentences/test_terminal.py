import re

from tables import QUICK_TREES, customers, metrics_of
from treeport.report.sentences.terminal import terminal_summary


def test_each_score_stands_under_its_heading(tmp_path):
    metrics, profile = metrics_of(tmp_path, customers(), models=QUICK_TREES)
    lines = terminal_summary(metrics, profile, metrics.classes).splitlines()
    table = {cells[0]: cells[1:] for cells in (re.split(r"  +", line) for line in lines)}
    assert table["model"] == ["test accuracy", "test AUC", "cross-validated AUC"]
    for name, model in metrics.models.items():
        scores = [model.test["accuracy"], model.test["auc"], model.cv["auc"]]
        assert table[name] == [f"{s.value:.3f} ({s.low:.3f} to {s.high:.3f})" for s in scores]
