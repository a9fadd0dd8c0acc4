"""What differs on Windows, simulated on any system."""

import errno
import io
import os
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from running import start
from treeport import progress
from treeport.config import complete
from treeport.config_file import read_config
from treeport.errors import InputError, system_failure
from treeport.paths import table_files
from treeport.pipeline import plan as planning
from treeport.pipeline.outputs import MINOR_OUTPUTS
from treeport.runtime import execution
from treeport.runtime.run import Run
from treeport.runtime.snakemake_internals import Snakemake
from treeport.runtime.tables import Tables

TABLE = {"data": "table.csv", "target": "y"}


def test_input_functions_spell_paths_as_snakemake_spells_outputs(monkeypatch):
    monkeypatch.setattr(planning, "Path", PureWindowsPath)
    plan = planning.Plan(complete(TABLE | {"results": r"C:\out", "cluster": {"jobs": 2}}), list)
    monkeypatch.setattr(plan, "shape_of_table", lambda: SimpleNamespace(n_rows=10**6, n_classes=2))
    run = object.__new__(Run)
    vars(run).update(plan=plan, _is_claimed=True, _lock=SimpleNamespace(is_held=False))
    run._ledger = SimpleNamespace(
        manifest=plan.results / "manifest.json", rebuild_marker=lambda: plan.results / "born"
    )
    run.tables = SimpleNamespace(paths={"data": plan.results / "table.csv"})
    run._snakemake = SimpleNamespace(can_make=lambda path: True)
    functions = [run.everything, run.table("data"), lambda wildcards: [run.first_input(wildcards)]]
    functions += [plan.search_parts, plan.tree_parts, plan.fold_parts, plan.tuned]
    functions += [plan.results_by_task, plan.certain_figures, plan.figures_by_task]
    given = [function(SimpleNamespace(model="forest")) for function in functions]
    given += [paths for entry in MINOR_OUTPUTS for paths in plan.sources_of(entry).values()]
    for paths in given:
        assert paths
        assert [path for path in paths if "\\" in path or not path.startswith("C:/out/")] == []


def test_a_rule_is_found_by_its_output_and_by_its_log():
    rule = SimpleNamespace(is_producer={"out/a.csv", r"out\a.log"}.__contains__)
    paths = map(PureWindowsPath, ["out/a.csv", "out/a.log", "out/b.csv"])
    assert [Snakemake.can_make(None, path, [rule]) for path in paths] == [True, True, False]


def test_a_worker_ends_with_its_run_although_its_parents_id_never_changes(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nos.getppid = lambda first=os.getppid(): first"
    )
    code = (
        "import os, time; from treeport.runtime import workers\n"
        "workers._CAN_FORK = False\n"
        "worker = workers.first_family().first\n"
        "print(workers._call(worker, eval, 'os.getpid()'), flush=True)\n"
        "workers._call(worker, time.sleep, 100)"
    )
    with start(tmp_path, sys.executable, "-c", code, env={"PYTHONPATH": str(tmp_path)}) as run:
        worker = psutil.Process(int(run.stdout.readline()))
        run.kill()
        try:
            run.communicate(timeout=30)  # the worker holds the same output open while it lives
        except Exception:
            worker.kill()
            raise


def test_a_worker_ends_quietly_where_there_is_no_fork_or_wait(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.fork, os.wait")
    code = (
        "from treeport.runtime import workers\n"
        "workers._CAN_FORK = False\n"
        "worker = workers.first_family().first\n"
        "workers._call(worker, exec, 'globals().update(_CAN_FORK=False)')\n"
        "workers._SECONDS_TO_END = 60\n"
        "workers.first_family().let_end()"
    )
    with start(tmp_path, sys.executable, "-c", code, env={"PYTHONPATH": str(tmp_path)}) as run:
        assert run.communicate(timeout=100)[0] == ""


def test_letters_that_a_pipe_cannot_take_are_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    progress.show("Größe ≤ 2")
    assert pipe.buffer.getvalue().decode("cp1252").strip() == r"Größe \u2264 2"


@pytest.mark.parametrize("name", ["depth:3", "best?", "v1.", "CON", "nul.2", "aux"])
def test_a_model_name_that_windows_reserves_is_refused_only_there(monkeypatch, name):
    config = TABLE | {"models": {"console": {"kind": "cart"}, name: {"kind": "cart"}}}
    monkeypatch.setattr(sys, "platform", "linux")
    assert name in complete(config).models
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(InputError, match=f"no folder named '{name[:2]}"):
        complete(config)


def test_a_file_that_is_open_elsewhere_is_named(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    error = PermissionError(errno.EACCES, "Access is denied", "draft", None, "out.csv")
    assert system_failure(error).startswith(
        "out.csv cannot be used: Access is denied. If it is open"
    )


def test_a_step_does_not_fail_because_its_progress_is_being_read(monkeypatch, tmp_path):
    tried = []

    def refuse(path, missing_ok=False):
        tried.append(path)
        raise PermissionError

    monkeypatch.setattr(Path, "unlink", refuse)
    with execution._noting_progress(tmp_path / "progress"):
        pass
    assert tried == [tmp_path / "progress"]


def test_an_edit_is_seen_where_ctime_is_the_time_of_creation(monkeypatch, tmp_path):
    def as_on_windows(path, **options):
        status = os.stat(path, **options)  # noqa: PTH116
        kept = {key: getattr(status, key) for key in ("st_mode", "st_size", "st_mtime_ns")}
        return SimpleNamespace(st_ctime_ns=0, **kept)

    table, digests = tmp_path / "table.csv", set()
    tables = Tables(complete(TABLE | {"data": str(table)}))
    monkeypatch.setattr(Path, "stat", as_on_windows)
    for second in (1, 2):
        table.write_text(f"y\n{second}")
        os.utime(table, (second, second))
        digests.add(tables.digest("data"))
    assert len(digests) == 2


def test_a_folders_parts_keep_their_order_where_paths_ignore_case():
    class File(PureWindowsPath):
        is_dir = is_file = lambda self: True

        def rglob(self, pattern):
            return [self / "a.parquet", self / "B.parquet"]

    assert [part.name for part in table_files(File("parts"))] == ["B.parquet", "a.parquet"]


@pytest.mark.parametrize("path", [r"C:\Users\me\t.csv", r"data\sales.csv"])
def test_backslashes_in_double_quotes_get_advice(tmp_path, path):
    (tmp_path / "config.yaml").write_text(f'data: "{path}"\r\n')
    with pytest.raises(InputError, match=r"near line 1: .* Write a path with /"):
        read_config(tmp_path / "config.yaml")
