"""Kills, Ctrl-C, full disks and mistakes end cleanly, and the next run makes it all right."""

import math
import os
import resource
import shutil
import signal
from typing import NamedTuple

import numpy as np
import pytest

from running import QUICK, change_config, hashes, hooked, run, set_up, start, start_run
from tables import customers

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="uses process groups"),
]
STOPS = ["kill all", "Ctrl-C", "kill the parent"]


class Clean(NamedTuple):
    """A run that was left alone."""

    final: dict  # its hashes
    ever: dict  # with those of the files that it removes again
    n_changes: int  # to files, before its last step


def stopping(scratch, how="", at=0, watching=""):
    """The environment of a run that stops at its nth change to a path with `watching` in it."""
    (scratch / "counter").write_text("")
    settings = {"COUNTER": scratch / "counter", "HOW": how, "AT": at, "WATCHING": watching}
    environment = {f"STOP_{name}": str(value) for name, value in settings.items()}
    return environment | hooked("stop_the_run", scratch / "hook")


@pytest.fixture(scope="module")
def clean(shared, quick_run):
    def make(scratch):
        folder = set_up(scratch / "run", customers(), **QUICK)
        run(folder, "treeport", "run", env=stopping(scratch))
        passing = [f"results/.work/models/{name}/folds-0-of-1.npz" for name in QUICK["models"]]
        run(folder, "treeport", "run", *passing, "--notemp")

    scratch, final = shared("left alone", make), hashes(quick_run / "results")
    n_changes = (scratch / "counter").read_text().index("$")
    return Clean(final, hashes(scratch / "run/results") | final, n_changes)


def interrupt(folder, how, at, watching="", env=None):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    env = stopping(folder.parent, how, at, watching) | (env or {})
    process = start(
        folder, "treeport", "run", env=env, start_new_session=True, preexec_fn=hear_ctrl_c
    )
    try:
        output = process.communicate(timeout=200)[0]  # ends once no worker holds the pipe
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert "!" in (folder.parent / "counter").read_text(), f"no stop was sent: {output}"
    assert process.returncode != 0 if how == "Ctrl-C" else process.returncode == -signal.SIGKILL
    assert "Report:" not in output


def assert_only_whole_files(folder, expected):
    assert hashes(folder / "results").items() <= expected.items()
    assert (folder / "table.csv").read_text() == customers().to_csv(index=False)


@pytest.mark.parametrize("seed", range(17))
def test_a_stop_at_any_moment(tmp_path, clean, seed):
    folder = set_up(tmp_path / "run", customers(), **QUICK)
    progress = (seed + np.random.default_rng(seed).random()) / 17
    interrupt(folder, STOPS[seed % 3], math.ceil(progress * clean.n_changes))
    assert_only_whole_files(folder, clean.ever)
    assert "Nothing to be done" not in run(folder, "treeport", "run")
    assert hashes(folder / "results") == clean.final


def test_three_stops_during_the_first_compilation(tmp_path, clean):
    folder = set_up(tmp_path / "run", customers(), **QUICK)
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    # A kernel is saved in four changes: its index is opened and renamed, and then its code.
    for at, how in enumerate(STOPS, start=1):
        interrupt(folder, how, at, ".nb", env)
        assert_only_whole_files(folder, clean.ever)
    assert run(folder, "treeport", "run", env=env).count("Compiling the tree kernels") == 1
    assert hashes(folder / "results") == clean.final


def test_no_room_to_write(tmp_path, clean):
    folder = set_up(tmp_path, customers(), **QUICK)
    output = run(
        folder, "treeport", "run", fails=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )  # fmt: skip
    assert "The disk is full" in output
    assert_only_whole_files(folder, clean.ever)
    run(folder, "treeport", "run")
    assert hashes(folder / "results") == clean.final


def test_a_second_run_in_the_same_folder_stops(tmp_path, clean):
    folder = set_up(tmp_path, customers(), **QUICK)
    first = start_run(folder)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "Another run is writing" in run(folder, "treeport", "run", fails=True)
    finally:
        first.send_signal(signal.SIGCONT)
    first.communicate()
    assert hashes(folder / "results") == clean.final


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": "tabel.csv"}, "Did you mean 'table.csv'?"),
        ({"sed": 1}, "Did you mean 'seed'?"),
        ({"target": "chrun"}, "Did you mean 'churn'?"),
        ({"labels": {"lft": "Gone"}}, "Did you mean 'left'?"),
        ({"predict": "narrow.csv"}, "needs column 'visits'"),
    ],
    ids=str,
)
def test_a_mistake_is_said_once(tmp_path, change, message):
    folder = set_up(tmp_path, customers(), **QUICK)
    customers().drop(columns="visits").to_csv(folder / "narrow.csv", index=False)
    change_config(folder, **change)
    output = run(folder, "treeport", "run", fails=True)
    assert output.count("Error") == output.count(message) == 1
    assert message in output.splitlines()[-1]


def test_files_that_we_did_not_write_are_not_overwritten(tmp_path):
    folder = set_up(tmp_path, customers(), results=".", **QUICK)
    (folder / "data").mkdir()
    shutil.copy(folder / "table.csv", folder / "data/train.csv")
    assert "not from treeport" in run(folder, "treeport", "run", fails=True)
    change_config(folder, data="data/train.csv")
    assert "is an input" in run(folder, "treeport", "run", fails=True)
    assert (folder / "data/train.csv").read_bytes() == (folder / "table.csv").read_bytes()
