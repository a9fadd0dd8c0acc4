"""Boosters on one thread and on all, while other work takes the cores."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

import treeport
from benchmarks import tables
from benchmarks.boost_peers import ROUNDS
from benchmarks.tables import Table
from benchmarks.timing import duration, heading, row
from treeport.cores import usable_cores


@contextmanager
def _other_work() -> Iterator[None]:
    """One busy process for each core."""
    command = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(command) for _ in range(usable_cores())]
    try:
        yield
    finally:
        for process in others:
            process.kill()


def _total_seconds(work: Callable[[int], object], n_rounds: int) -> list[float]:
    """On one thread and on all, in turns. Under load the total counts, not the best time."""
    seconds = np.zeros((n_rounds + 1, 2))
    for round_, (place, n_jobs) in product(range(n_rounds + 1), enumerate((1, -1))):
        started = time.perf_counter()
        work(n_jobs)
        seconds[round_, place] = time.perf_counter() - started
    return seconds[1:].sum(axis=0).tolist()


def _fit(table: Table, n_jobs: int) -> None:
    treeport.BoostClassifier(ROUNDS, n_jobs=n_jobs).fit(table.X, table.y)


def _search(table: Table, n_jobs: int) -> None:
    model = treeport.BoostClassifier(ROUNDS, n_jobs=n_jobs)
    GridSearchCV(model, {"max_leaf_nodes": [15, 31]}, cv=3, n_jobs=-1).fit(table.X, table.y)


def busy(options: Any) -> None:
    heading("Boosters on a busy machine", "Rows x columns", "Load", "One thread", "All", "Ratio")
    for n_rows, n_rounds in ((5_000, 8), (50_000, 3)):
        table = tables.synthetic(n_rows, 20, 2, "continuous", options.seed)
        with _other_work():
            beside = _total_seconds(partial(_fit, table), n_rounds)
        inside = _total_seconds(partial(_search, table), 2)
        for load, (one, all_) in {"A process on each core": beside, "GridSearchCV": inside}.items():
            row(f"{n_rows:,} x 20", load, duration(one), duration(all_), f"{all_ / one:.2f}")
