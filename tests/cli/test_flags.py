"""Snakemake's flags mean what their users expect."""

import pytest

from running import QUICK, ROOT, run, set_up, write_config
from tables import customers

PROFILE = "results/data/profile.csv"
CLUSTER = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "false"]


def test_another_directory(tmp_path):
    set_up(tmp_path, customers(40), **QUICK)
    set_up(tmp_path / "sub", customers(100), **QUICK)
    run(tmp_path, "treeport", "run", "-d", "sub", PROFILE)
    assert len((tmp_path / "sub/results/data/test.csv").read_text().splitlines()) == 1 + 25
    assert sorted(path.name for path in tmp_path.iterdir()) == ["config.yaml", "sub", "table.csv"]
    assert "no config.yaml in bus" in run(tmp_path, "treeport", "run", "-d", "bus", fails=True)


@pytest.mark.parametrize(
    "flags",
    [
        ["--configfile", "config.yaml", "more.json", "out/metrics.json"],
        ["--config", "seed=1", "results=out", "out/metrics.json"],
    ],
    ids=" ".join,
)
def test_a_result_named_after_the_config(tmp_path, flags):
    set_up(tmp_path, customers(), **QUICK)
    (tmp_path / "more.json").write_text('{"results": "out"}')
    planned = run(tmp_path, "treeport", "run", "-n", *flags)
    assert "evaluate" in planned
    assert "manifest" not in planned


def test_nested_values_on_the_command_line_equal_those_in_a_file(tmp_path):
    frame = customers().assign(churn=lambda rows: (rows["churn"] == "left").astype(int))
    tree = {"kind": "cart", "grid": {"max_depth": [2, None]}, "params": {"class_weight": {1: 2}}}
    base = {"data": "table.csv", "target": "churn", "models": {"tree": tree}}
    set_up(tmp_path, frame, **base | {"models": {"tree": tree | {"grid": {"max_depth": [1]}}}})
    nested = [
        "split={test_size: 0.5, stratify: false}",
        'cv={"folds": 2}',
        "cv={'repeats': 1}",
        "read={missing: [-999, '007']}",
        "models={tree: {grid: {max_depth: [2, null]}, params: {class_weight: {1: 2}}}}",
        "refit=true",
    ]
    run(tmp_path, "treeport", "run", "--config", *nested)
    settings = {
        "split": {"test_size": 0.5, "stratify": False},
        "cv": {"folds": 2, "repeats": 1},
        "read": {"missing": [-999, "007"]},
        "refit": True,
    }
    write_config(tmp_path, base | settings)
    run(tmp_path, "treeport", "verify")


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        ([], None),
        (["--max-jobs-per-timespan", "7/1s"], "7 job(s) over 1"),
        (CLUSTER, "100 job(s) over 1"),
    ],
    ids=["local", "the user's", "cluster"],
)
def test_only_a_local_run_submits_jobs_without_limit(tmp_path, flags, limit):
    set_up(tmp_path, customers(), **QUICK)
    (tmp_path / "Snakefile").write_text(
        f'include: "{ROOT / "Snakefile"}"\nrule idle:\n  input: treeport.first_input\n'
    )
    profile = ["--workflow-profile", ROOT / "profiles/default"]
    output = run(tmp_path, "snakemake", "idle", "-j1", "--verbose", *profile, *flags)
    assert f"Submitting maximum {limit}" in output if limit else "Submitting maximum" not in output


def test_a_run_needs_no_cache_folder(tmp_path):
    set_up(tmp_path, customers(40), **QUICK)
    nowhere = {"XDG_CACHE_HOME": str(tmp_path / "table.csv/cache")}  # no one can make this folder
    run(tmp_path, "treeport", "run", "-j1", PROFILE, env=nowhere)
    assert (tmp_path / PROFILE).exists()
