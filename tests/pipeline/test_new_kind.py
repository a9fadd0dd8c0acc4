import numpy as np
import pandas as pd
import pytest

from running import QUICK, hooked, metrics_in, run, set_up


def test_a_kind_from_the_registry_alone_runs_through_to_the_page(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 2, (2, 400))
    frame = pd.DataFrame({"a": a, "b": b, "noise": np.sin(range(400)), "y": 10.5 * a + 3 * b})
    models = {"toy": {"kind": "stumps", "grid": {"n_stumps": [1, 8]}}, "tree": {"kind": "cart"}}
    settings = QUICK | {"models": models, "task": "regression", "predict": "table.csv"}
    folder = set_up(tmp_path / "run", frame, "y", **settings)
    run(folder, "treeport", "run", env=hooked("toy_kind", tmp_path / "hook"))

    toy = metrics_in(folder / "results")["models"]["toy"]
    assert (toy["params"], toy["important"]) == ({"n_stumps": 8}, ["a", "b"])
    assert toy["cv"]["r2"]["value"] > 0.999
    predictions = pd.read_csv(folder / "results/models/toy/predictions.csv")
    assert predictions["y"].to_numpy() == pytest.approx(frame["y"], abs=0.01)
    sizes = predictions["because"].str.extract(r"^a is \d \(([+-][\d.]+)\)")[0].astype(float)
    assert sizes.abs().to_numpy() == pytest.approx(10.5 / 2, rel=0.2)
    assert "A sum of stumps with 16 leaves" in (folder / "results/report.html").read_text("utf-8")
    assert (folder / "results/models/toy/model.sql").exists()  # as the kind is readable
