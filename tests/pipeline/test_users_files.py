"""treeport replaces or removes only a file that it wrote and that is unchanged since."""

import errno
import shutil
from pathlib import Path

import pytest

from running import QUICK, change_config, hashes, run, set_up
from tables import customers
from treeport.cli.main import main
from treeport.runtime.ledger import Ledger

SMALL = QUICK | {"models": {"tree": {"kind": "cart", "params": {"max_depth": 2}}}}


@pytest.fixture(scope="module")
def finished(shared):
    return shared(
        "small", lambda folder: run(set_up(folder, customers(), **SMALL), "treeport", "run")
    )


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def kept_aside(results):
    return sorted(path.read_text() for path in results.glob("logs/altered/**/*") if path.is_file())


def test_a_run_among_the_users_own_logs_and_working_files(tmp_path):
    folder = set_up(tmp_path, customers(), results=".", **SMALL)
    names = [
        "logs/drafts/letter.txt", "logs/prepare.log", "logs/tree/fit.log", "logs/lock",
        "logs/treeport/notes.log", ".work/models/tree/notes.txt", "models/tree/predictions.csv",
    ]  # fmt: skip
    mine = [put(folder / name) for name in names]
    run(folder, "treeport", "run")
    assert [path.read_text() for path in mine] == ["mine"] * len(mine)


def test_files_where_results_must_go_stop_the_run_and_stay(folder):
    change_config(folder, models=SMALL["models"] | {"big": {"kind": "cart"}})
    names = [
        "models/big/rules.txt", ".work/models/big/fit.npz", ".work/models/big/folds-0-of-1.npz",
        "logs/treeport/big/fit.log", "models/tree/model_refit.npz",
    ]  # fmt: skip
    mine = [put(folder / "results" / name) for name in names]
    link = folder / "results/models/big/tree.dot"
    link.symlink_to("nowhere")
    asked = ["results/report.html", "results/models/tree/model_refit.npz", "--forceall"]
    output = run(folder, "treeport", "run", *asked, fails=True)
    assert [name for name in [*names, "big/tree.dot"] if name not in output] == []
    assert "rules.txt" in run(folder, "treeport", "run", "--delete-all-output", fails=True)
    assert [path.read_text() for path in mine] == ["mine"] * len(mine)
    assert link.is_symlink()


def test_changed_files_are_kept_when_all_is_forced_and_the_records_are_lost(folder):
    results = folder / "results"
    before = hashes(results)
    names = [".work/shape.json", "logs/treeport/clean.log", "manifest.json", "metrics.json"]
    for name in names:
        put(results / name, name)
    shutil.rmtree(folder / ".snakemake")
    run(folder, "treeport", "run", "--forceall")
    assert kept_aside(results) == names
    assert hashes(results) == before


def test_a_folder_with_only_its_manifest_to_go_by(folder):
    """Version 0.1.0 kept no records in the results."""
    before = hashes(folder / "results")
    shutil.rmtree(folder / ".snakemake")
    shutil.rmtree(folder / "results/logs")
    assert "was changed" not in run(folder, "treeport", "run")
    assert hashes(folder / "results") == before


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ledger = Ledger(Path("results"))
    ledger.put(put(Path("draft"), "ours"), Path("results/a.csv"))
    return ledger


def test_what_was_set_aside_is_not_overwritten_in_turn(ledger):
    put(Path("results/a.csv"), "edited")
    ledger.take_over([], [])
    put(next(ledger.results.glob("logs/altered/*/a.csv")), "edited further")
    put(Path("results/a.csv"), "edited")
    ledger.take_over([], [])
    assert kept_aside(ledger.results) == ["edited", "edited further"]


def test_a_file_that_appears_while_its_step_runs_is_kept(ledger):
    ledger.put(put(Path("draft"), "ours"), put(Path("results/b.csv")))
    assert kept_aside(ledger.results) == ["mine"]


def test_an_old_result_that_is_now_an_input_stays(ledger):
    ledger.take_over([], [Path("results/a.csv").resolve()])
    ledger.remove(ledger.leftovers([]))
    assert Path("results/a.csv").read_text() == "ours"


def test_the_empty_log_of_a_stopped_job_is_not_in_the_way(ledger):
    logs = [put(Path("results/logs/treeport/fit.log"), "")]
    assert ledger.in_the_way(logs) == []
    assert ledger.in_the_way([put(logs[0])]) == logs


def test_a_folder_linked_to_another_disk(ledger, monkeypatch):
    def rename(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr("os.rename", rename)
    monkeypatch.setattr(
        "os.replace", lambda old, new: rename() if "b.csv" in str(new) else shutil.move(old, new)
    )
    ledger.put(put(Path("draft"), "ours"), Path("results/b.csv"))
    assert Path("results/b.csv").read_text() == "ours"


def test_a_link_is_never_ours(ledger):
    path = Path("results/a.csv")
    path.symlink_to(path.rename("moved.csv").resolve())
    assert ledger.in_the_way([path]) == [path]
    ledger.remove(ledger.leftovers([]))
    assert path.is_symlink()


def test_a_file_where_a_folder_must_go(ledger):
    assert ledger.in_the_way([Path("results/models/a/b")]) == []
    path = put(Path("results/models"))
    assert ledger.in_the_way([path / "a/b"]) == [path]


def test_predict_replaces_only_predictions_unless_forced(finished, tmp_path):
    def predict(*flags):
        model = finished / "results/models/tree/model.npz"
        main(["predict", str(model), str(finished / "table.csv"), "-o", str(link), *flags])
        return table.read_text().splitlines()[0]

    table, link = tmp_path / "train.csv", tmp_path / "link.csv"
    link.symlink_to(table)
    for text in (customers().to_csv(index=False), "churn,spend\nleft,1\n"):
        put(table, text)
        with pytest.raises(SystemExit, match=r"link\.csv exists.*--force"):
            predict()
        assert table.read_text() == text
    assert predict("--force") == "churn,p_left,p_stayed,because"
    assert predict("--labels-only") == "churn"
    assert predict("--labels-only") == "churn"  # nothing is lost where nothing changes
    outcomes = customers()[["churn"]].to_csv(index=False)
    put(table, outcomes)
    for flags in ([], ["--labels-only"]):
        with pytest.raises(SystemExit, match="--force"):
            predict(*flags)
        assert table.read_text() == outcomes
    assert sorted(tmp_path.iterdir()) == [link, table]
    assert link.is_symlink()
