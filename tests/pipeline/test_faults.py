"""Kills, Ctrl-C, full disks and mistakes end cleanly, and the next run makes it all right."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest

from running import QUICK, change_config, hashes, run, set_up, start
from tables import customers

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses process groups")
STOPS = {
    "kill all": lambda pid: os.killpg(pid, signal.SIGKILL),
    "Ctrl-C": lambda pid: os.killpg(pid, signal.SIGINT),
    "kill the parent": lambda pid: os.kill(pid, signal.SIGKILL),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A run that was left alone: its hashes, its time, and the hashes of all it ever wrote."""
    folder = set_up(tmp_path_factory.mktemp("clean"), customers(), **QUICK)
    run(folder, "treeport", "run")  # compiles, if that is still to do
    shutil.rmtree(folder / "results")
    started = time.monotonic()
    run(folder, "treeport", "run")
    duration, final = time.monotonic() - started, hashes(folder / "results")
    passing = [f"results/.work/models/{name}/folds-0-of-1.npz" for name in QUICK["models"]]
    run(folder, "treeport", "run", *passing, "--notemp")
    return final, duration, final | hashes(folder / "results")


def interrupt(folder, how, after, env=None):
    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start(
        folder, "treeport", "run", env=env, start_new_session=True, preexec_fn=hear_ctrl_c
    )
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(after)
    children = []
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
        children = psutil.Process(process.pid).children(recursive=True)
        STOPS[how](process.pid)
    try:
        process.communicate(timeout=60)  # ends only when no worker holds the pipe any more
    finally:
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()


def assert_only_whole_files(folder, expected):
    assert hashes(folder / "results").items() <= expected.items()
    assert (folder / "table.csv").read_text() == customers().to_csv(index=False)


@pytest.mark.parametrize("seed", range(17))
def test_a_stop_at_any_moment(tmp_path, clean, seed):
    (expected, duration, whole), folder = clean, set_up(tmp_path, customers(), **QUICK)
    # Most files are written late, so most moments are late too.
    share = ((seed + np.random.default_rng(seed).random()) / 17) ** 0.5
    interrupt(folder, list(STOPS)[seed % 3], share * duration)
    assert_only_whole_files(folder, whole)
    run(folder, "treeport", "run")
    assert hashes(folder / "results") == expected


def test_three_stops_during_the_first_compilation(tmp_path, clean):
    (expected, duration, whole), folder = clean, set_up(tmp_path / "run", customers(), **QUICK)
    env = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    for how, share in zip(STOPS, np.random.default_rng(0).uniform(0.8, 1.5, 3), strict=True):
        interrupt(folder, how, share * duration, env)
        assert_only_whole_files(folder, whole)
    assert run(folder, "treeport", "run", env=env).count("Compiling the tree kernels") == 1
    assert hashes(folder / "results") == expected


def test_no_room_to_write(tmp_path, clean):
    folder = set_up(tmp_path, customers(), **QUICK)
    output = run(
        folder, "treeport", "run", fails=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )  # fmt: skip
    assert "The disk is full" in output
    assert_only_whole_files(folder, clean[2])
    run(folder, "treeport", "run")
    assert hashes(folder / "results") == clean[0]


def test_a_second_run_in_the_same_folder_stops(tmp_path, clean):
    folder = set_up(tmp_path, customers(), **QUICK)
    first = start(folder, "treeport", "run")
    while "prepare" not in first.stdout.readline():
        assert first.poll() is None
    first.send_signal(signal.SIGSTOP)
    try:
        assert "Another run is writing" in run(folder, "treeport", "run", fails=True)
    finally:
        first.send_signal(signal.SIGCONT)
    first.communicate()
    assert hashes(folder / "results") == clean[0]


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
