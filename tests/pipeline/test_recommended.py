"""The files that need no model's name, and `use`."""

from running import QUICK, change_config, metrics_in, run, set_up, times
from tables import customers


def test_the_top_files_follow_use_and_refit_and_use_grows_no_trees(tmp_path):
    customers(30, seed=1).drop(columns="churn").to_csv(tmp_path / "new.csv", index=False)
    run(set_up(tmp_path, customers(), predict="new.csv", refit=True, **QUICK), "treeport", "run")
    results = tmp_path / "results"

    def owner():
        name = metrics_in(results)["recommended"]
        for top, own in (("model.npz", "model_refit.npz"), ("predictions.csv", "predictions.csv")):
            assert (results / top).read_bytes() == (results / "models" / name / own).read_bytes()
        return name

    first, before = owner(), times(results)
    [other] = set(QUICK["models"]) - {first}
    (tmp_path / "baseline.json").write_bytes((results / "metrics.json").read_bytes())
    change_config(tmp_path, use=other)
    said = run(tmp_path, "treeport", "run")
    assert owner() == other
    assert f"Use {other}." in said
    assert f"The run would recommend {first}." in said
    remade = {name for name, time in times(results).items() if time != before[name]}
    assert "report.html" in remade
    assert not [name for name in remade if "models/" in name]
    said = run(tmp_path, "treeport", "verify", "--against", "baseline.json", fails=True)
    assert f"The recommended model is {other}, but {first}" in said
