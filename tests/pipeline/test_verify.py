import json
import os
import shutil

import pytest

from running import change_config
from treeport.cli.main import main


@pytest.fixture(autouse=True)
def folder(titanic_copy, monkeypatch):
    monkeypatch.chdir(titanic_copy)
    return titanic_copy


def problems(*flags):
    try:
        main(["verify", *flags])
    except SystemExit as stop:
        return stop.code
    return None


def test_dates_and_comments_do_not_matter(folder):
    os.utime("data/titanic.csv")
    os.utime("results/report.html", (0, 0))
    change_config(folder, cluster={"jobs": 4})
    shutil.move("results", "elsewhere")
    assert problems("elsewhere") is None


def test_missing_altered_and_stray_artifacts(folder):
    (folder / "results/roc.png").unlink()
    (folder / "results/models/cart/rules.txt").write_text("other")
    shutil.copytree("results/models/forest", "results/models/old")
    found = problems("--no-config")
    assert "roc.png is missing" in found
    assert "rules.txt was altered" in found
    assert "old/model.npz is not part of this run" in found


@pytest.mark.parametrize(
    ("text", "message"), [(None, "is missing"), ("{", "is damaged"), ("[]", "is damaged")]
)
def test_no_usable_manifest(folder, text, message):
    manifest = folder / "results/manifest.json"
    manifest.write_text(text) if text else manifest.unlink()
    assert f"manifest.json {message}" in problems()


def test_other_data_or_config(folder):
    with (folder / "data/titanic.csv").open("a") as file:
        file.write("\n")
    change_config(folder, search={"folds": 5, "metric": "accuracy"})
    found = problems()
    assert "other data (`data`)" in found
    assert "`search.folds` was 10 and is 5" in found


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ({"at_least": {"test.auc": 0.86}}, "cart.test.auc is 0.850285, below the floor of 0.86"),
        ({"at_least": {"forest.test.auc.low": 0.86}}, "forest.test.auc.low is"),
        ({"at_most": {"cart_published.train.accuracy": 0.8}}, "above the ceiling"),
        ({"at_least": {"test.acu": 0.5}}, "Did you mean 'test.auc'?"),
    ],
)
def test_floors_and_ceilings(folder, checks, message):
    change_config(folder, checks=checks)
    assert message in problems()


def test_against_a_baseline(folder):
    baseline = json.loads((folder / "results/metrics.json").read_bytes())

    def after(shift):
        baseline["models"]["forest"]["test"]["auc"]["value"] += shift
        (folder / "baseline.json").write_text(json.dumps(baseline))
        return problems("--against", "baseline.json")

    assert after(0.004) is None
    assert "forest.test.auc is" in after(0.004)
    del baseline["models"]["cart"]
    assert "cart is under `models` now, but not" in after(-0.008)
