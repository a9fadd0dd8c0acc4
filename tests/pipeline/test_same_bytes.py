"""The same bytes wherever and however a run is made."""

import importlib.util
import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from forking import CAN_FORK, run_forked
from running import QUICK, change_config, hashes, hooked, run, set_up
from tables import customers
from treeport.cores import usable_cores

pytestmark = pytest.mark.slow


def test_another_folder_core_count_zone_locale_hash_seed_and_matplotlibrc(titanic, tmp_path):
    folder = tmp_path / "an 'odd' {folder} 名"
    folder.mkdir()
    (folder / "matplotlibrc").write_text(
        "font.size: 30\naxes.facecolor: red\nsavefig.dpi: 10\ntext.usetex: True\n"
    )
    env = {
        "TZ": "Pacific/Auckland",
        "LC_ALL": "C",
        "PYTHONHASHSEED": "7",
        "PYTHONCOERCECLOCALE": "0",
    }
    run(folder, "treeport", "init", env=env)
    run(folder, "treeport", "run", "-j1", env=env)
    assert hashes(folder / "results") == hashes(titanic / "results")


def test_no_path_of_the_machine_is_in_a_result(tmp_path):
    folder = set_up(tmp_path / "telltale", customers(), **QUICK)
    customers().assign(plan="new").to_csv(folder / "new.csv", index=False)
    paths = {"data": "table.csv", "predict": "new.csv", "results": "results"}
    change_config(folder, **{key: str(folder / name) for key, name in paths.items()})
    run(folder, "treeport", "run")
    assert not [
        name
        for name in hashes(folder / "results")
        if b"telltale" in (folder / "results" / name).read_bytes()
    ]
    manifest = json.loads((folder / "results/manifest.json").read_bytes())
    shown = {
        name: sha
        for name, sha in hashes(folder / "results").items()
        if not name.startswith((".", "manifest"))
    }
    assert manifest["artifacts"] == shown


@pytest.mark.skipif(usable_cores() < 2, reason="a run uses no more threads than there are cores")
def test_threads_on_a_table_large_enough_to_use_them(tmp_path):
    one, two = (set_up(tmp_path / name, customers(56_000), **QUICK) for name in ("one", "two"))
    log = tmp_path / "threads"
    env = hooked("watch_threads", tmp_path / "hook") | {"THREADS_LOG": str(log)}
    run(one, "treeport", "run", "-j1", env=env)
    assert log.read_text() == ""
    # Left alone, the two models' jobs would take one core each.
    rules = ("search", "tune", "fit", "cross_validate", "evaluate", "explain")
    both_cores = ["--set-threads", *(f"{rule}=2" for rule in rules)]
    run(two, "treeport", "run", "-j2", *both_cores, env=env)
    threaded = {"trees.exact.grower", "trees.walk", "trees.replaced_columns", "trees.shap"}
    threaded |= {"models.search", "evaluate.folds.cross_validation"}
    assert threaded <= set(log.read_text().split())
    assert hashes(one / "results") == hashes(two / "results")


def act_as_a_node(folder, script):
    """Run a cluster job's script, with its Snakemake forked: some thirty would each import anew."""
    command, ending = script.read_text().split(" -m snakemake ")[1].split(" && ", 1)
    status, output = run_forked(folder, ["snakemake", *shlex.split(command)], dict(os.environ), 300)
    print(output)
    subprocess.run(["sh", "-c", f"[ {status} = 0 ] && {ending}"], cwd=folder, check=False)


@pytest.mark.skipif(not CAN_FORK, reason="forks its jobs")
@pytest.mark.skipif(
    not importlib.util.find_spec("snakemake_executor_plugin_cluster_generic"),
    reason="needs the dev extra",
)
def test_work_spread_over_cluster_jobs(tmp_path, quick_run):
    spread = set_up(tmp_path, customers(), cluster={"jobs": 2, "from_rows": 0}, **QUICK)
    (spread / "submit").write_text('echo "$1 $2" >>submitted\necho $$\n')
    submit = ["--cluster-generic-submit-cmd", "sh submit {rule}"]
    flags = ["--executor", "cluster-generic", "-j8", "--seconds-between-status-checks", "1"]
    with ThreadPoolExecutor(3) as pool:
        whole = pool.submit(run, spread, "treeport", "run", *submit, *flags)
        (spread / "submitted").touch()
        submitted = []
        while wait([whole], 0.05).not_done:
            for line in (spread / "submitted").read_text().split("\n")[len(submitted) : -1]:
                rule, script = line.split(" ", 1)
                submitted.append(rule)
                pool.submit(act_as_a_node, spread, Path(script))
        whole.result()
    assert hashes(spread / "results") == hashes(quick_run / "results")
    assert [
        submitted.count(rule) for rule in ("search_part", "grow_part", "cross_validate_part")
    ] == [
        2,
        2,
        4,
    ]


def test_a_small_table_keeps_its_few_jobs(tmp_path):
    folder = set_up(tmp_path, customers(), cluster={"jobs": 5}, **QUICK)
    assert "part" not in run(folder, "treeport", "run")
