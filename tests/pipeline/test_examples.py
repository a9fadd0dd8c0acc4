import pandas as pd
import pytest

from running import ROOT, metrics_in, run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.yaml")))
def test_each_example_runs_and_meets_its_checks(titanic_copy, name):
    config, results = f"examples/{name}.yaml", titanic_copy / "results" / name
    run(titanic_copy, "snakemake", "-j4", "--configfile", config)
    run(titanic_copy, "treeport", "verify", "--configfile", config)
    metrics = metrics_in(results)
    # The Titanic config has `predict` and this model, so they show whether anything is inherited.
    assert not list(results.rglob("predictions.csv"))
    assert "cart_published" not in metrics["models"]
    assert (results / "roc.png").exists() == (name != "regression")
    if name == "pruning":
        assert len(list(results.glob("models/*/pruning.png"))) == 3
        assert all(pair["better"] != "unpruned" for pair in metrics["comparisons"])
    if name == "scorecard":
        card = pd.read_csv(results / "models/scorecard/points.csv").set_index("condition")
        assert card.loc["always", "rows"] == metrics["rows"]["train"]
        assert card.loc["Sex is female", "points"] > 0
        assert pd.read_csv(results / "models/scorecard/points_refit.csv")["rows"][0] == 891
        assert (results / "models/scorecard/points.png").exists()
    if name == "regression":
        splits = pd.read_csv(results / "models/cart/root_splits.csv")
        assert splits["chosen"][splits["error_decrease"].idxmax()]
        assert (results / "models/forest/predicted.png").exists()
