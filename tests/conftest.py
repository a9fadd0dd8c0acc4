import os
import shutil

import pytest
from filelock import FileLock

from hooks.watch_threads import watched
from running import QUICK, ROOT, run, set_up
from tables import customers


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """`shared(name, make)` is a folder that `make` fills once for all of pytest's workers.

    Tests only read it. To change it, they take a copy.
    """
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder_of(name, make):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def titanic(shared):
    """A copy of the checkout's workflow in which `snakemake -j4` has run."""

    def make(folder):
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(ROOT / name, folder)
        for name in ("data", "examples", "profiles", "workflow/rules"):
            shutil.copytree(ROOT / name, folder / name)
        run(folder, "snakemake", "-j4")

    return shared("titanic", make)


@pytest.fixture
def titanic_copy(titanic, tmp_path):
    return shutil.copytree(titanic, tmp_path / "copy")


@pytest.fixture(scope="session")
def quick_run(shared):
    """A finished run of the QUICK models on the customers, on two cores."""
    return shared(
        "quick", lambda folder: run(set_up(folder, customers(), **QUICK), "treeport", "run", "-j2")
    )


@pytest.fixture
def threaded(monkeypatch):
    """The modules, such as "trees.exact.grower", whose work has run on two threads at once."""
    modules = set()
    monkeypatch.setattr("treeport.trees.threads._in_parallel", watched(modules.add))
    return modules
