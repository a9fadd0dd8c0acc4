"""Runs the real commands, as a user would."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from forking import CAN_FORK, run_forked
from treeport.runtime.ledger import private_folder

ROOT = Path(__file__).parents[1]
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
_PATIENCE = 400  # seconds


def start(folder, *command, env=None, **options):
    environment = os.environ | {"PATH": PATH} | (env or {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.Popen(
        list(map(str, command)), cwd=folder, env=environment, **pipes, **options
    )


def start_run(folder, *flags):
    """Returns as soon as the run has taken its results folder and hashed its tables."""

    def began():
        return {
            path.stat().st_mtime_ns
            for path in private_folder(folder / "results").glob("fingerprint")
        }

    before, process = began(), start(folder, "treeport", "run", *flags)
    while began() == before:
        assert process.poll() is None
        time.sleep(0.001)
    return process


def _run_afresh(folder, command, options):
    process = start(folder, *command, **options)
    try:
        output = process.communicate(timeout=_PATIENCE)[0]
    finally:
        process.kill()
    return process.returncode, output


def run(folder, *command, fails=False, **options):
    """Returns all that the command printed.

    A plain `treeport` command is forked, on one core. One that names its cores, or that has
    options such as `env`, starts a new interpreter.
    """
    program, *arguments = map(str, command)
    names_cores = any(word.startswith(("-j", "-c", "--jobs", "--cores")) for word in arguments)
    if CAN_FORK and program == "treeport" and not names_cores and not options:
        status, output = run_forked(
            folder, [program, *arguments], os.environ | {"PATH": PATH}, _PATIENCE
        )
    else:
        status, output = _run_afresh(folder, command, options)
    assert (status != 0) == fails, output
    assert "Traceback" not in output, output
    return output


def hooked(name, folder):
    """The environment in which every process of a run first loads a file of tests/hooks."""
    folder.mkdir(exist_ok=True)
    shutil.copy(ROOT / f"tests/hooks/{name}.py", folder / "sitecustomize.py")
    path = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(path)}


def set_up(folder, frame, target="churn", **settings):
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "table.csv", index=False)
    write_config(folder, {"data": "table.csv", "target": target, **settings})
    return folder


def write_config(folder, config):
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def change_config(folder, **changes):
    write_config(folder, yaml.safe_load((folder / "config.yaml").read_bytes()) | changes)


def metrics_in(results):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads((results / "metrics.json").read_bytes(), parse_constant=refuse)


def _files(results):
    found = {
        path.relative_to(results).as_posix(): path for path in results.rglob("*") if path.is_file()
    }
    return {name: path for name, path in found.items() if not name.startswith("logs/")}


def hashes(results):
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in _files(results).items()
    }


def times(results):
    return {name: path.stat().st_mtime_ns for name, path in _files(results).items()}


# One of each kind of model, small enough for tests that need many runs.
QUICK = {
    "models": {
        "tree": {"kind": "cart", "grid": {"max_depth": [2, 3]}},
        "forest": {"kind": "forest", "params": {"n_estimators": 7}},
    },
    "search": {"folds": 4},
    "cv": {"folds": 3, "repeats": 1},
}
