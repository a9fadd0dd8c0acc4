"""A user's Snakefile loads treeport as a module, and runs with plain `snakemake`."""

import json
import os
import shutil
import time

import pandas as pd
import pytest
import yaml

from running import ROOT, metrics_in, run, set_up, times, write_config
from tables import customers
from treeport.digests import file_digest

pytestmark = pytest.mark.slow

SMALL = {
    "target": "churn",
    "models": {"tree": {"kind": "cart", "params": {"max_depth": 2}}},
    "cv": {"folds": 2, "repeats": 1},
}
MODULE = """
import treeport

configfile: "config.yaml"

module trees:
    snakefile: treeport.SNAKEFILE
    config: config["trees"]

use rule * from trees as trees_*

use rule fit from trees as trees_fit with:
    threads: 1

rule copy:
    input: "source.csv"
    output: "made.csv"
    shell: "echo copying >&2; cp {input} {output}"

rule copy_for_a_while:
    input: "source.csv"
    output: temp("passing.csv")
    shell: "cp {input} {output}"

onstart:
    print("my onstart")

onsuccess:
    print("my onsuccess")

onerror:
    print("my onerror")
"""
PROFILE = "results/data/profile.csv"


def own_workflow(folder, **settings):
    customers(80).to_csv(folder / "source.csv", index=False)
    (folder / "Snakefile").write_text(MODULE)
    write_config(folder, {"mine": 1, "trees": SMALL | {"data": "made.csv"} | settings})
    return folder


def snakemake(folder, *words, **options):
    return run(folder, "snakemake", "-j1", *words, **options)


def rows_read(folder):
    return sum(len(pd.read_csv(folder / f"results/data/{side}.csv")) for side in ("train", "test"))


def test_the_example(tmp_path):
    folder = tmp_path / "examples/module"
    made = shutil.ignore_patterns("results", ".snakemake")
    shutil.copytree(ROOT / "examples/module", folder, ignore=made)
    shutil.copytree(ROOT / "data", tmp_path / "data")
    output = run(folder, "snakemake", "-j2")
    assert "rule survival_fit" in output
    assert "rule fare_fit" in output

    results = folder / "results"
    models = metrics_in(results / "survival")["models"]
    best = max(models, key=lambda name: models[name]["cv"]["accuracy"]["value"])
    assert (results / "best_models.txt").read_text() == f"survival: {best}\nfare: tree\n"
    assert not (results / "fare/report.html").exists()  # no rule asked for it
    manifest = json.loads((results / "survival/manifest.json").read_bytes())
    assert manifest["inputs"]["data"]["sha256"] == file_digest(results / "passengers.csv")
    section = yaml.safe_load((folder / "config.yaml").read_bytes())["survival"]
    (folder / "survival.yaml").write_text(yaml.safe_dump(section, sort_keys=False))
    run(folder, "treeport", "verify", "--configfile", "survival.yaml")

    os.utime(results / "passengers.csv")
    assert "Nothing to be done" in run(folder, "snakemake", "-j2")


def test_a_table_that_a_rule_makes_is_followed(tmp_path):
    folder = own_workflow(tmp_path)
    output = snakemake(folder, PROFILE)
    assert [word for word in ("my onstart", "copying", "my onsuccess") if word not in output] == []
    assert rows_read(folder) == 80

    customers(100).to_csv(folder / "source.csv", index=False)
    snakemake(folder, PROFILE)
    assert rows_read(folder) == 100
    assert "Nothing to be done" in snakemake(folder, PROFILE)

    was = (folder / "made.csv").stat()
    customers(120).to_csv(folder / "made.csv", index=False)
    os.utime(folder / "made.csv", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert "trees_clean" in snakemake(folder, PROFILE, "-n")


def test_a_temporary_table_is_not_made_again(tmp_path):
    folder = own_workflow(tmp_path, data="passing.csv")
    snakemake(folder, PROFILE)
    assert not (folder / "passing.csv").exists()
    assert "Nothing to be done" in snakemake(folder, PROFILE)


def test_a_rule_makes_the_table_to_predict(tmp_path):
    folder = own_workflow(tmp_path, data="source.csv", predict="made.csv")
    snakemake(folder, "results/models/tree/predictions.csv")
    assert len(pd.read_csv(folder / "results/models/tree/predictions.csv")) == 80


def test_a_failed_step_is_explained_and_reaches_the_users_handler(tmp_path):
    output = snakemake(own_workflow(tmp_path, target="chrun"), PROFILE, fails=True)
    assert "Did you mean 'churn'?" in output
    assert "my onerror" in output


def test_a_missing_table_stops_only_what_needs_it(tmp_path):
    folder = own_workflow(tmp_path, data="sorce.csv")
    assert "Did you mean 'source.csv'?" in snakemake(folder, PROFILE, fails=True)
    assert "copying" in snakemake(folder, "made.csv")


def test_a_users_file_is_safe_from_the_users_own_rule(tmp_path):
    folder = own_workflow(tmp_path)
    mine = folder / "results/models/tree/model_refit.npz"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    (folder / "Snakefile").write_text(
        f"{MODULE}\nrule ship:\n    input: lambda _: '{mine.relative_to(folder)}'\n"
    )
    assert "not from treeport" in snakemake(folder, "ship", "--forceall", fails=True)
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("config: config['trees'] | {'seed': 5}", "Give each its own `results`"),
        ("config: config['trees'] | {'results': 'b'}\n    prefix: 'a'", "takes no `prefix`"),
    ],
)
def test_a_second_module_needs_a_folder_of_its_own(tmp_path, more, message):
    folder = own_workflow(tmp_path)
    second = f"module two:\n    snakefile: treeport.SNAKEFILE\n    {more}\n"
    (folder / "Snakefile").write_text(f"{MODULE}\n{second}\nuse rule * from two as two_*\n")
    assert message in snakemake(folder, "two_all", "-n", fails=True)


@pytest.mark.parametrize("name", ["table.csv", "{odd} <name>.csv"])
def test_the_date_of_a_given_table_plays_no_part(tmp_path, name):
    folder = set_up(tmp_path, customers(80), data=name, **SMALL)
    table, tomorrow = (folder / "table.csv").rename(folder / name), time.time() + 86_400
    os.utime(table, (tomorrow, tomorrow))
    run(folder, "treeport", "run", PROFILE)
    before = times(folder / "results")
    os.utime(table, (tomorrow + 9, tomorrow + 9))
    # As for a table of over 1 MB, of which Snakemake keeps no hash.
    run(folder, "treeport", "run", PROFILE, "--max-checksum-file-size", "1")
    assert times(folder / "results") == before
