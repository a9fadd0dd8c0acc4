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

from benchmarks import tables
from benchmarks.timing import duration, heading, row, speed_up
from treeport.paths import PROJECT

_ROUNDS = 5


def _timed(folder: Path, *command: Any, **env: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
    return time.perf_counter() - started


def _with_peak(folder: Path, *command: Any) -> tuple[float, float]:
    """Seconds, and the most gigabytes that the command and its workers held at once."""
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
    return time.perf_counter() - started, peak / 2**30


def titanic(options: Any) -> None:
    folder = options.scratch / "titanic"
    folder.mkdir()
    _timed(folder, "treeport", "init")
    cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")}

    def run(*command: Any) -> float:
        for name in ("results", ".snakemake"):
            shutil.rmtree(folder / name, ignore_errors=True)
        return _timed(folder, *command, "-j4", **cache)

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
    ratio = (first - ours) / theirs
    row(
        "Compiling, once per install",
        duration(first - ours),
        "",
        f"{ratio:.1f} times the script",
    )
    row(
        "A second run, with nothing to do",
        duration(_timed(folder, "treeport", "run", **cache)),
        "",
        "",
    )


def _step_times(logs: Path) -> Counter[str]:
    times: Counter[str] = Counter()
    for path in logs.rglob("*.log"):
        if found := re.match(r"(\w+)\.(\w+) took ([\d.]+)", path.read_text()):
            times["drawing" if found[1] == "pictures" else found[2]] += float(found[3])  # type: ignore[assignment]
    return times


def scaling(options: Any) -> None:
    columns = []
    sizes = [10_000, 100_000, *[1_000_000] * options.million]
    for n_rows in sizes:
        folder = options.scratch / str(n_rows)
        folder.mkdir()
        table = tables.synthetic(n_rows, 20, 2, "categorical", options.seed)
        table.X.round(4).assign(y=table.y).to_csv(folder / "table.csv", index=False)
        cells = {
            "`init`": duration(_timed(folder, "treeport", "init", "table.csv", "--target", "y"))
        }
        seconds, peak = _with_peak(folder, "treeport", "run")
        cells["`run`"] = f"{duration(seconds)}, {peak:.1f} GB"
        steps = _step_times(folder / "results/logs")
        for step in (
            "prepare",
            "search",
            "fit",
            "cross_validate",
            "finish",
            "evaluate",
            "explain",
            "drawing",
        ):
            cells[f"... of it, {step.replace('_', ' ')}"] = duration(steps[step])
        for model, flags in (
            ("cart", []),
            ("forest", ["--no-because"]),
            ("boost", ["--no-because"]),
        ):
            path = f"results/models/{model}/model.npz"
            seconds, peak = _with_peak(
                folder, "treeport", "predict", path, "table.csv", "-o", f"{model}.csv", *flags
            )
            cells[" ".join([f"`predict`, {model}", *flags])] = f"{duration(seconds)}, {peak:.1f} GB"
        columns.append(cells)
    heading(
        "The commands with default settings, on 20 mixed columns",
        "Step",
        *(f"{size:,} rows" for size in sizes),
    )
    for label in columns[0]:
        row(label, *(cells[label] for cells in columns))
