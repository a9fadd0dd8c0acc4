"""What a Snakemake user sees before anything has run."""

import re
import shutil

import pytest

from running import ROOT, run

CHAIN = [
    ("clean", "search"), ("search", "fit"), ("fit", "calibrate"), ("calibrate", "evaluate"),
    ("evaluate", "draw_roc"), ("explain", "draw_importance"), ("calibrate", "draw_tree"),
    ("draw_roc", "report_page"), ("draw_importance", "report_page"),
]  # fmt: skip


@pytest.fixture
def fresh(tmp_path):
    shutil.copy(ROOT / "config.yaml", tmp_path)
    shutil.copytree(ROOT / "data", tmp_path / "data")
    return tmp_path


def test_the_rule_graph_shows_the_chain(fresh):
    graph = run(fresh, "treeport", "run", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    assert set(CHAIN) <= edges


def test_a_default_forest_is_tuned_once_for_all_its_fits(fresh):
    (fresh / "config.yaml").write_text("data: data/titanic.csv\ntarget: Survived\nrefit: true\n")
    graph = run(fresh, "treeport", "run", "--dag")
    [tune] = re.findall(r'(\d+)\[label = "tune', graph)
    names = dict(re.findall(r'(\d+)\[label = "(\w+)', graph))
    assert {names[job] for job in re.findall(rf"\b{tune} -> (\d+)", graph)} >= {"fit", "refit"}


def test_a_config_in_the_place_of_a_result_gets_a_hint(fresh):
    said = run(fresh, "treeport", "run", "config.yaml", fails=True)
    assert "use `treeport run --configfile config.yaml`" in said


def test_a_dry_run_lists_the_jobs_and_writes_nothing(fresh):
    jobs = dict(re.findall(r"(?m)^(\w+) +(\d+)$", run(fresh, "treeport", "run", "-n")))
    assert [jobs[name] for name in ("clean", "search", "fit", "draw_tree")] == ["1", "1", "3", "2"]
    assert not (fresh / "results").exists()
