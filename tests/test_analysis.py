"""`treeport.analyze`, and the example notebook."""

import gc
import html
import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient

import treeport
from running import QUICK, ROOT, hashes, metrics_in, times
from tables import customers
from treeport import analysis

pytestmark = pytest.mark.slow

NOTEBOOK = ROOT / "examples/titanic.ipynb"


def test_a_frame_gives_the_commands_results_and_leaves_no_file(
    quick_run, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    run = treeport.analyze(customers(), "churn", cores=1, **QUICK)
    assert run.metrics == metrics_in(quick_run / "results")
    rows = customers(50, seed=1)
    for name, model in run.models.items():
        saved = treeport.load(quick_run / f"results/models/{name}/model.npz")
        assert np.array_equal(model.predict_proba(rows), saved.predict_proba(rows))
    assert list(run.models) == ["tree", "forest"]
    assert run.model is run.models[run.metrics["recommended"]]
    assert capsys.readouterr() == (f"{run}\n", "")  # no progress, as this is no terminal

    page = html.unescape(re.fullmatch('<iframe .*srcdoc="([^"]*)".*', run._repr_html_())[1])
    written = (run.results / "report.html").read_text(encoding="utf-8")
    assert page.replace('<base href="about:srcdoc">', "") == written != page
    folder = run.results
    del run
    gc.collect()
    assert not folder.exists()
    assert list(tmp_path.iterdir()) == []


def test_a_runs_progress_is_passed_on_and_kept_out_of_its_errors(capsys):
    said = analysis._follow(["  about 00:09 left: fit forest\n", "Error: no\n", "  more\n"], True)
    assert said == "Error: no\n  more\n"
    assert capsys.readouterr().out.startswith("\rabout 00:09 left: fit forest ")


def test_named_results_are_kept_and_reused_without_a_copy_of_the_frame(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    customers().rename_axis("key").to_csv("table.csv")
    new = customers(9, seed=1).set_axis(pd.Index(range(500, 509), name="key"))
    models = {"m": {"kind": "cart", "grid": {"max_depth": np.arange(2, 4)}}}
    config = QUICK | {"models": models, "id": "key", "results": tmp_path / "kept", "predict": new}
    run = treeport.analyze("table.csv", "churn", cores=1, verbose=False, **config)
    written = pd.read_csv(run.results / "models/m/predictions.csv")
    assert written["key"].tolist() == new.index.tolist()
    assert written["churn"].tolist() == run.models["m"].predict(new).tolist()
    before = hashes(run.results), times(run.results)
    treeport.analyze("table.csv", "churn", cores=1, verbose=False, **config)
    assert (hashes(run.results), times(run.results)) == before
    assert list(tmp_path.rglob("*.parquet")) == []
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("data", "config", "message"),
    [
        (customers(), {"modles": {}}, "Did you mean 'models'"),
        (customers(), {"seed": object()}, "seed"),
        (customers(), {"target": customers()["churn"]}, "not its values"),
        (customers(), {"cores": 0}, "`cores` must be"),
        (customers().to_numpy(), {}, "`data` must be a data frame"),
        ("absent.csv", {}, "absent.csv, which does not exist"),
        (
            customers(),
            {"clean": {"drop": ["spent"]}},
            "the `data` frame does not have.*'spend'\\?$",
        ),
    ],
)
def test_bad_input_raises_one_clear_error(data, config, message):
    with pytest.raises(treeport.InputError, match=message):
        treeport.analyze(data, **{"target": "churn"} | config)


def test_of_two_overlapping_calls_one_is_refused_and_the_other_untouched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = QUICK | {"models": {"m": {"kind": "cart"}}, "results": "same", "verbose": False}
    run_alone, refusals = analysis._run, []

    def after_a_second_call(*arguments):
        with pytest.raises(treeport.InputError, match="Another run is writing to same") as refusal:
            treeport.analyze(customers(300, seed=1), "churn", **config)
        refusals.append(refusal)
        run_alone(*arguments)

    monkeypatch.setattr(analysis, "_run", after_a_second_call)
    run = treeport.analyze(pl.from_pandas(customers(100)), "churn", cores=1, **config)
    assert len(refusals) == 1
    assert (run.metrics["rows"]["train"], run.metrics["rows"]["test"]) == (75, 25)
    assert run.model.feature_names_in_ == list(customers().columns[:-1])


def test_the_notebook_is_stored_without_outputs():
    cells = [cell for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    assert {(len(cell.outputs), cell.execution_count) for cell in cells} == {(0, None)}


def test_the_notebook_makes_a_submission(tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    folder, notebook = tmp_path / "examples", nbformat.read(NOTEBOOK, 4)
    folder.mkdir()
    NotebookClient(notebook, timeout=400).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
    assert any("\r" in output.get("text", "") for output in outputs)  # its line of progress
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    submission = pd.read_csv(folder / "submission.csv")
    unlabelled = pd.read_csv(ROOT / "data/titanic_unlabelled.csv")
    assert submission.columns.tolist() == ["PassengerId", "Survived"]
    assert submission["PassengerId"].equals(unlabelled["PassengerId"])
    assert np.mean(submission["Survived"] == (unlabelled["Sex"] == "female")) > 0.8
