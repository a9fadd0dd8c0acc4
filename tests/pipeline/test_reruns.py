"""No result is ever stale, and no step reruns without cause."""

import os
import random
import shutil
import signal

import pytest
import yaml

from running import (
    QUICK,
    ROOT,
    change_config,
    hashes,
    metrics_in,
    run,
    set_up,
    start_run,
    times,
    write_config,
)
from tables import customers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(shared):
    def make(folder):
        run(set_up(folder, customers(), predict="table.csv", **QUICK), "treeport", "run", "-j2")

    return shared("with predictions", make)


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def rerun(folder, *flags, **options):
    """Returns the files that were written again."""
    before = times(folder / "results")
    run(folder, "treeport", "run", *flags, **options)
    return {name for name, time in times(folder / "results").items() if before.get(name) != time}


def assert_equals_a_clean_run(folder):
    clean = shutil.copytree(
        folder, folder.with_name("clean"), ignore=shutil.ignore_patterns("results", ".snakemake")
    )
    run(clean, "treeport", "run")
    assert hashes(folder / "results") == hashes(clean / "results")
    assert "Nothing to be done" in run(folder, "treeport", "run")
    shutil.rmtree(clean)


def test_a_second_run_has_nothing_to_do(folder):
    os.utime(folder / "table.csv")
    assert rerun(folder) == set()


def test_one_models_settings_rerun_that_model_and_the_summaries(folder):
    change_config(
        folder, models=QUICK["models"] | {"tree": {"kind": "cart", "params": {"max_depth": 1}}}
    )
    written = rerun(folder)
    assert {
        "models/tree/model.npz",
        "models/tree/tree.png",
        "metrics.json",
        "report.html",
    } <= written
    assert not [name for name in written if "forest" in name or name.startswith("data/")]
    assert_equals_a_clean_run(folder)


def test_another_decision_grows_no_trees(folder):
    change_config(folder, decision={"threshold": 0.2})
    written = rerun(folder)
    assert {"models/tree/rules.txt", "models/forest/predictions.csv", "metrics.json"} <= written
    steps = ("dataset.npz", "search.npz", "grown.npz", "extra_predictions.npz", "folds.npz")
    assert not [name for name in written if name.endswith(steps)]
    assert metrics_in(folder / "results")["models"]["forest"]["threshold"] == 0.2
    assert_equals_a_clean_run(folder)


def test_models_in_another_order_are_drawn_in_that_order(folder):
    change_config(folder, models=dict(reversed(QUICK["models"].items())))
    written = rerun(folder)
    assert not [name for name in written if "models/" in name]
    assert_equals_a_clean_run(folder)


EDITS = [
    ("data", "renamed.csv"), ("predict", "other.csv"), ("predict", None), ("seed", 3),
    ("id", "joined"), ("labels", {"left": "Gone"}), ("positive", "stayed"), ("refit", True),
    ("because", False), ("read.missing", ["team"]), ("clean.drop", ["paper"]),
    ("clean.dummies", ["plan"]), ("clean.categorical", ["visits"]),
    ("clean.impute", {"spend": {"strategy": "median"}}), ("split.test_size", 0.4),
    ("split.stratify", False), ("search.folds", 3), ("search.metric", "accuracy"),
    ("search.one_standard_error", True), ("cv.folds", 2), ("cv.repeats", 2),
    ("decision", {"maximize": "f1"}),
    ("decision", {"values": {"true_positive": 3, "false_positive": -1}}),
    ("cluster", {"jobs": 2, "from_rows": 0}), ("checks.no_suspects", True),
    ("models.forest", None), ("models.forest", {"kind": "c45"}),
    ("models.third", {"kind": "cart", "params": {"pruning": "post"}}),
    ("models.tree.grid", None), ("models.tree.grid", {"max_depth": [3, 2, 1]}),
]  # fmt: skip


def test_a_chain_of_random_edits_of_the_config(folder):
    """TREEPORT_EDITS asks for a longer chain."""
    shutil.copy(folder / "table.csv", folder / "renamed.csv")
    customers(30, seed=3).to_csv(folder / "other.csv", index=False)
    config, rng = yaml.safe_load((folder / "config.yaml").read_bytes()), random.Random(0)
    edits = rng.sample(EDITS, len(EDITS))[: int(os.environ.get("TREEPORT_EDITS", 5))]
    for where, value in edits:
        *parents, key = where.split(".")
        section = config
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
        write_config(folder, config)
        print(where, value)
        rerun(folder)
        assert_equals_a_clean_run(folder)


def test_a_table_edited_during_the_run_and_put_back(folder):
    expected, original = hashes(folder / "results"), (folder / "table.csv").read_bytes()
    process = start_run(folder, "--forceall", "-j1")
    process.send_signal(signal.SIGSTOP)
    customers(seed=4).to_csv(folder / "table.csv", index=False)
    process.send_signal(signal.SIGCONT)
    assert "table.csv changed during the run" in process.communicate()[0]
    (folder / "table.csv").write_bytes(original)
    run(folder, "treeport", "verify", fails=True)
    rerun(folder)
    assert hashes(folder / "results") == expected


def test_a_job_on_a_cluster_refuses_a_config_edited_since_the_run_began(folder):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    (folder / "submit").write_text('echo "seed: 9" >>config.yaml\nsh "$1" >jobs.log 2>&1\necho 1\n')
    cluster = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", "sh submit", "-j1"]
    asked = ["results/models/tree/rules.txt", "--force", "--seconds-between-status-checks", "1"]
    run(folder, "treeport", "run", *asked, *cluster, fails=True)
    assert "changed during the run" in (folder / "jobs.log").read_text()


def test_what_a_run_with_another_config_left_is_cleared_away(folder):
    before = hashes(folder / "results")
    change_config(folder, refit=True)
    rerun(folder, "results/models/tree/model_refit.npz")
    change_config(folder, refit=False)
    rerun(folder)
    assert hashes(folder / "results") == before


def test_a_backup_that_is_put_back_does_not_pass_for_current(folder):
    shutil.copytree(folder / "results", folder / "backup")
    change_config(folder, because=False)
    rerun(folder)
    expected = hashes(folder / "results")
    shutil.rmtree(folder / "results")
    (folder / "backup").rename(folder / "results")
    rerun(folder)
    assert hashes(folder / "results") == expected
    assert not (folder / "results/logs/altered").exists()


def test_labels_only_redraw(folder):
    change_config(folder, labels={"left": "Gone"})
    written = rerun(folder)
    assert "models/tree/tree.svg" in written
    # The summary has the labels, and the recommended model's files are copied after it.
    written -= {".work/metrics.npz", "model.npz", "predictions.csv"}
    assert not [name for name in written if name.endswith((".npz", ".csv"))]


@pytest.mark.parametrize(
    "change", [{"seed": 5}, {"target": "spend"}, {"data": "older.csv"}], ids=str
)
def test_other_settings_leave_nothing_stale(folder, change):
    customers(seed=1).to_csv(folder / "older.csv", index=False)
    os.utime(folder / "older.csv", (0, 0))
    change_config(folder, **change)
    assert "models/forest/model.npz" in rerun(folder)
    assert_equals_a_clean_run(folder)


@pytest.mark.parametrize("records_lost", [False, True])
def test_changed_data_with_the_same_date(folder, records_lost):
    was = (folder / "table.csv").stat()
    customers(seed=2).to_csv(folder / "table.csv", index=False)
    os.utime(folder / "table.csv", ns=(was.st_atime_ns, was.st_mtime_ns))
    if records_lost:
        shutil.rmtree(folder / ".snakemake")
    rerun(folder)
    assert_equals_a_clean_run(folder)


def test_changed_code_reruns_what_uses_it(folder, tmp_path):
    source = shutil.copytree(
        ROOT / "workflow",
        tmp_path / "source/workflow",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    shutil.copy(ROOT / "Snakefile", source.parent)
    shutil.copytree(ROOT / "profiles", source.parent / "profiles")

    def planned_after_editing(name):
        with (source / "treeport" / name).open("a") as file:
            file.write("# edited\n")
        return run(folder, "treeport", "run", "-n", env={"PYTHONPATH": str(source)})

    planned = planned_after_editing("report/figures/style.py")
    assert "draw_tree" in planned
    assert "\nclean " not in planned
    assert "\nclean " in planned_after_editing("trees/exact/criteria.py")


def test_a_file_can_be_asked_for_by_name(tmp_path):
    folder = set_up(tmp_path, customers(), **QUICK)
    run(folder, "treeport", "run", "results/models/tree/roc.png")
    made = hashes(folder / "results")
    assert {"models/tree/roc.png", "models/tree/model.npz"} <= set(made)
    assert not [name for name in made if "forest" in name or name == "report.html"]
    change_config(folder, models={"tree": {"kind": "id3"}})
    assert "models/tree/model.npz" in rerun(folder, "results/models/tree/model.npz")


@pytest.mark.parametrize("records_lost", [False, True])
def test_a_removed_model_goes_but_the_users_files_stay(folder, records_lost):
    old = folder / "results/models/forest"
    (old / "notes.txt").write_text("mine")
    (old / "importance.csv").write_text("edited by hand")
    change_config(folder, models={"tree": QUICK["models"]["tree"]})
    if records_lost:
        shutil.rmtree(folder / ".snakemake")
    rerun(folder)
    assert [path.name for path in old.iterdir()] == ["notes.txt"]
    assert [path.read_text() for path in folder.glob("results/logs/altered/**/*.csv")] == [
        "edited by hand"
    ]
    assert list(metrics_in(folder / "results")["models"]) == ["tree"]
    run(folder, "treeport", "verify")


def test_missing_and_altered_artifacts_are_made_again(folder):
    before = hashes(folder / "results")
    (folder / "results/models/tree/tree.dot").unlink()
    (folder / "results/models/forest/model.npz").write_text("broken")
    rerun(folder)
    assert hashes(folder / "results") == before


def test_refit_changes_the_predictions_and_not_the_scores(folder):
    before = hashes(folder / "results")
    change_config(folder, refit=True)
    rerun(folder)
    after = hashes(folder / "results")
    assert after["metrics.json"] == before["metrics.json"]
    assert after["models/forest/predictions.csv"] != before["models/forest/predictions.csv"]
