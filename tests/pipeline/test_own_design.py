"""A whole run with a test table, weights and subgroups."""

from dataclasses import replace

import pandas as pd

from running import QUICK, metrics_in, run, set_up
from tables import customers
from treeport.models.saving.storage import open_model, save


def table(n_rows, seed):
    frame = customers(n_rows, seed).replace("team", "=<b>team")
    return frame.assign(w=1 + frame.index % 3, key=frame.index + 1000 * seed)


def learned(path):
    """A model's bytes, without the test scores that it carries."""
    copy = path.parents[3] / "learned.npz"
    save(replace(open_model(path), tested=None), copy)
    return copy.read_bytes()


def test_the_test_table_is_an_input_like_any_other(tmp_path):
    settings = {"test": "later.csv", "weight": "w", "subgroups": ["plan"], "id": "key"}
    set_up(tmp_path, table(200, 0), **settings, **QUICK)
    assert "`test` names later.csv, which does not exist" in run(
        tmp_path, "treeport", "run", fails=True
    )
    table(80, 1).to_csv(tmp_path / "later.csv", index=False)
    assert "200 training and 80 test rows" in run(tmp_path, "treeport", "run")
    results = tmp_path / "results"
    assert pd.read_csv(results / "data/test.csv")["key"].tolist() == list(range(1000, 1080))
    subgroups = pd.read_csv(results / "subgroups.csv")
    assert subgroups.groupby("model")["rows"].sum().to_dict() == {"forest": 80, "tree": 80}
    assert "'=<b>team" in subgroups["value"].tolist()
    assert "plan = =&lt;b&gt;team" in (results / "report.html").read_text()
    run(tmp_path, "treeport", "verify")

    model = learned(results / "models/forest/model.npz")
    pd.concat([table(60, 2), table(200, 0)[:9]]).to_csv(tmp_path / "later.csv", index=False)
    assert "other data (`test`)" in run(tmp_path, "treeport", "verify", fails=True)
    run(tmp_path, "treeport", "run")
    metrics = metrics_in(results)
    assert (metrics["rows"]["test"], metrics["split"]["test"]["copies"]) == (60, 9)
    assert learned(results / "models/forest/model.npz") == model
