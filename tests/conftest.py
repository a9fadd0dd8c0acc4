import shutil

import pytest

from running import ROOT, run


@pytest.fixture(scope="session")
def titanic(tmp_path_factory):
    """A copy of the checkout's workflow in which `snakemake -j4` has run."""
    folder = tmp_path_factory.mktemp("titanic")
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    for name in ("data", "examples", "profiles", "workflow/rules"):
        shutil.copytree(ROOT / name, folder / name)
    run(folder, "snakemake", "-j4")
    return folder


@pytest.fixture
def titanic_copy(titanic, tmp_path):
    return shutil.copytree(titanic, tmp_path / "copy")
