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

import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks import tables
from benchmarks.timing import duration, heading, row, speed_up
from treeport.paths import PROJECT

_ROUNDS = 5
_EXPLAINED_ROWS = 10_000
_STEPS = "prepare", "search", "fit", "cross_validate", "finish", "evaluate", "explain", "drawing"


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
        "The same for a run with boosted trees too",
        duration(compiling_the_default_models()),
        "",
        "",
    )


def _step_times(logs: Path) -> Counter[str]:
    times: Counter[str] = Counter()
    for path in logs.rglob("*.log"):
        if found := re.match(r"(\w+)\.(\w+) took ([\d.]+)", path.read_text()):
            times["drawing" if found[1] == "pictures" else found[2]] += float(found[3])  # type: ignore[assignment]
    return times


def _costs_of_commands(folder: Path, table: tables.Table) -> dict[str, str]:
    folder.mkdir()
    frame = table.X.round(4).assign(y=table.y)
    csv.write_csv(pa.table(frame), folder / "table.csv", csv.WriteOptions(quoting_style="none"))
    frame.head(_EXPLAINED_ROWS).to_csv(folder / "some.csv", index=False)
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
        cells[f"... and a row's reasons, {model}"] = duration(
            extra / min(_EXPLAINED_ROWS, len(frame))
        )
    shutil.rmtree(folder)
    return cells


def _compare(title: str, shapes: dict[str, tuple[int, int, int, str]], options: Any) -> None:
    columns = [
        _costs_of_commands(options.scratch / "commands", tables.synthetic(*shape, options.seed))
        for shape in shapes.values()
    ]
    heading(title, "Step", *shapes)
    for label in columns[0]:
        row(label, *(cells[label] for cells in columns))


def scaling(options: Any) -> None:
    sizes = [10_000, 100_000, *[1_000_000] * options.million]
    shapes = {f"{size:,} rows": (size, 20, 2, "categorical") for size in sizes}
    _compare("The commands with default settings, on 20 mixed columns", shapes, options)
