import pytest

from running import run, set_up
from tables import customers
from treeport.cli.main import main


def refusal(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(list(map(str, arguments)))
    return caught.value.code


def test_nothing_is_overwritten(titanic, tmp_path, monkeypatch):
    monkeypatch.chdir(set_up(tmp_path, customers()))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    model = titanic / "results/models/cart/model.npz"
    assert "never overwrites" in refusal("init")
    assert "never overwrites" in refusal("init", "table.csv", "--target", "churn")
    assert "is an input" in refusal("predict", model, "table.csv", "-o", "./table.csv")
    assert "needs column 'Pclass'" in refusal(
        "predict", model, "table.csv", "-o", "config.yaml", "--force"
    )
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_and_version_import_no_library(tmp_path):
    for flag in ("--help", "--version"):
        output = run(tmp_path, "treeport", flag, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "treeport.cli.main" in output
        assert not {"numpy", "snakemake", "yaml"} & set(output.split())
