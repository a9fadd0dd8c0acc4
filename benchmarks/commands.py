"""The commands, timed as a user meets them."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks import tables
from benchmarks.timing import duration, heading, row, speed_up
from treeport.paths import PROJECT

_ROUNDS = 5
_EXPLAINED_ROWS = 10_000
_STEPS = "clean", "search", "fit", "cross_validate", "calibrate", "evaluate", "explain", "drawing"


def _timed(folder: Path, *command: Any, **env: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
    return time.perf_counter() - started


def _with_peak(folder: Path, *command: Any) -> str:
    """The time, and the most memory that the command and its workers held at once."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(one.memory_info().rss for one in [process, *process.children(True)])
            )
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return f"{duration(time.perf_counter() - started)}, {peak / 2**30:.1f} GB"


def titanic(options: Any) -> None:
    folder = options.scratch / "titanic"
    folder.mkdir()
    _timed(folder, "treeport", "init")
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}

    def run(*command: Any, cache: dict[str, str] = cache) -> float:
        for name in ("results", ".snakemake"):
            shutil.rmtree(folder / name, ignore_errors=True)
        return _timed(folder, *command, "-j4", **cache)

    def compiling_the_default_models() -> float:
        (folder / "default.yaml").write_text("data: data/titanic.csv\ntarget: Survived\n")
        command = "treeport", "run", "--configfile", "default.yaml"
        fresh = {"NUMBA_CACHE_DIR": str(folder / "other kernels")}
        return run(*command, cache=fresh) - run(*command, cache=fresh)

    def script() -> float:
        path = Path(__file__).with_name("plain_titanic.py")
        return _timed(folder, sys.executable, path, "data/titanic.csv", MPLBACKEND="agg")

    plain = [
        "snakemake",
        "--snakefile",
        PROJECT / "Snakefile",
        "--workflow-profile",
        PROJECT / "profiles/default",
    ]
    script()
    first = run("treeport", "run")
    rounds = [(run("treeport", "run"), run(*plain), script()) for _ in range(_ROUNDS)]
    ours, by_snakemake, theirs = map(min, zip(*rounds, strict=True))
    heading("The whole Titanic run", "Work", "treeport", "Plain script", "Speed-up")
    for label, seconds in (("`treeport run -j4`", ours), ("`snakemake -j4`", by_snakemake)):
        row(
            label,
            duration(seconds),
            duration(theirs),
            speed_up({"treeport": seconds, "script": theirs}),
        )
    idle = _timed(folder, "treeport", "run", **cache)
    row("A second run, with nothing to do", duration(idle), "", "")
    row("Compiling, once per install", duration(first - ours), "", "")
    row(
        "The same for a run with the default models",
        duration(compiling_the_default_models()),
        "",
        "",
    )


def _step_times(logs: Path) -> Counter[str]:
    times: Counter[str] = Counter()
    for path in logs.rglob("*.log"):
        if found := re.match(r"(\w+) took ([\d.]+)", path.read_text()):
            times["drawing" if found[1].startswith("draw") else found[1]] += float(found[2])  # type: ignore[assignment]
    return times


def _with_table(options: Any, n_rows: int, n_columns: int, n_classes: int, style: str) -> Path:
    """An otherwise empty folder that holds table.csv, and its first rows as some.csv."""
    folder = options.scratch / "commands"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    table = tables.synthetic(n_rows, n_columns, n_classes, style, options.seed)
    labels = pd.Categorical(table.y).rename_categories(lambda label: f"c{label}")
    cells = pa.table(pd.DataFrame(table.X).round(4).add_prefix("v").assign(y=labels))
    for name, rows in (("table.csv", cells), ("some.csv", cells[:_EXPLAINED_ROWS])):
        csv.write_csv(rows, folder / name, csv.WriteOptions(quoting_style="none"))
    return folder


def _costs_of_commands(folder: Path) -> dict[str, str]:
    cells = {"`init`": duration(_timed(folder, "treeport", "init", "table.csv", "--target", "y"))}
    cells["`run`"] = _with_peak(folder, "treeport", "run")
    steps = _step_times(folder / "results/logs")
    for step in _STEPS:
        cells[f"... of it, {step.replace('_', ' ')}"] = duration(steps[step])

    def predict(model: str, rows: str, *flags: str) -> list[str]:
        path = f"results/models/{model}/model.npz"
        return ["treeport", "predict", path, rows, "-o", "out.csv", "--force", *flags]

    cells["`predict`, cart"] = _with_peak(folder, *predict("cart", "table.csv"))
    for model in ("forest", "boost"):
        plain = predict(model, "table.csv", "--no-because")
        cells[f"`predict`, {model} --no-because"] = _with_peak(folder, *plain)
        some = predict(model, "some.csv")
        extra = _timed(folder, *some) - _timed(folder, *some, "--no-because")
        cells[f"... and a row's reasons, {model}"] = duration(extra / _EXPLAINED_ROWS)
    return cells


def _compile_first(options: Any) -> None:
    folder = _with_table(options, 200, 10, 2, "continuous")
    _timed(folder, "treeport", "init", "table.csv", "--target", "y")
    _timed(folder, "treeport", "run")


def scaling(options: Any) -> None:
    _compile_first(options)
    sizes = [10_000, 100_000, *[1_000_000] * options.million]
    columns = [
        _costs_of_commands(_with_table(options, n_rows, 20, 2, "categorical")) for n_rows in sizes
    ]
    heading(
        "The commands with default settings, on 20 mixed columns",
        "Step",
        *(f"{size:,} rows" for size in sizes),
    )
    for label in columns[0]:
        row(label, *(cells[label] for cells in columns))


def tenfold(options: Any) -> None:
    """A default run on a table, and on one with ten times its columns, classes or rows."""
    _compile_first(options)
    pairs = {
        "columns": [(4000, n_columns, 2, "continuous") for n_columns in (500, 5000)],
        "classes": [(20_000, 20, n_classes, "continuous") for n_classes in (10, 100)],
    }
    if options.million:
        pairs["rows"] = [(n_rows, 15, 2, "categorical") for n_rows in (10**6, 10**7)]
    heading("Ten times the size", "Of its", "Rows x columns, classes", "`treeport run`")
    for grown, shapes in pairs.items():
        for shape in shapes:
            folder = _with_table(options, *shape)
            (folder / "config.yaml").write_text("data: table.csv\ntarget: y\n")
            row(grown, "{:,} x {:,}, {}".format(*shape), _with_peak(folder, "treeport", "run"))
