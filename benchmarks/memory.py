"""The peak memory of a fit, measured in a process of its own."""

import multiprocessing
import resource
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import tables
from benchmarks.tables import Table
from benchmarks.timing import heading, row

LARGEST = (1_000_000, 20, 2, "continuous")


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def _memory_of(fit: Callable[[Table], object], folder: Path) -> tuple[float, float]:
    fit(tables.titanic())
    table = Table("", np.load(folder / "X.npy"), np.load(folder / "y.npy"), True)
    before = _peak_megabytes()
    fit(table)
    return _peak_megabytes(), _peak_megabytes() - before


def _write_table(folder: Path, seed: int) -> None:
    table = tables.synthetic(*LARGEST, seed)
    np.save(folder / "X.npy", table.X)
    np.save(folder / "y.npy", table.y)


def compare_memory(model: str, fits: Mapping[str, Callable[[Table], object]], options: Any) -> None:
    """The first of the fits is ours. All are given the same table of float64."""
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        fresh.submit(_write_table, options.scratch, options.seed).result()
        peaks = [fresh.submit(_memory_of, fit, options.scratch).result() for fit in fits.values()]
    heading(f"Peak memory of a 1,000,000 x 20 {model}", "Measure", *fits, "Ratio to the least")
    for label, (own, *others) in zip(
        ("The whole process", "Added by `fit`"), zip(*peaks, strict=True), strict=True
    ):
        row(label, *(f"{peak:,.0f} MB" for peak in (own, *others)), f"{own / min(others):.2f}")
