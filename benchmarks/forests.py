"""Forests: fitting, predicting and memory."""

import multiprocessing
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from benchmarks import tables
from benchmarks.peers import FORESTS
from benchmarks.tables import Table
from benchmarks.timing import best_times, duration, heading, row, speed_up

_SHAPES = [
    (1_000, 10, 2, "continuous"),
    (1_000, 30, 0, "continuous"),
    (10_000, 50, 5, "coarse"),
    (10_000, 500, 2, "continuous"),
    (30_000, 10, 0, "continuous"),
    (100_000, 20, 2, "continuous"),
    (100_000, 20, 2, "coarse"),
    (100_000, 20, 2, "categorical"),
    (100_000, 20, 2, "incomplete"),
    (100_000, 20, 8, "continuous"),
]
_LARGEST = (1_000_000, 20, 2, "continuous")
_BATCHES = (1, 1_000, 100_000)


def _inputs(options: Any) -> Iterator[tuple[Table, Table]]:
    """Training and test rows."""
    for table in [tables.titanic(), *map(tables.real, options.table)]:
        rows = np.random.default_rng(options.seed).permutation(len(table.y))
        yield table.part(rows[len(rows) // 4 :]), table.part(rows[: len(rows) // 4])
    for size, *rest in _SHAPES + [_LARGEST] * options.million:
        n_rows = tables.moved(size, options.seed)
        table = tables.synthetic(n_rows + max(_BATCHES), *rest, options.seed)
        yield table.part(slice(n_rows)), table.part(slice(n_rows, None))


def forests(options: Any) -> None:
    for kind in FORESTS.values():  # imports and compiled code are loaded before any clock starts
        kind(tables.titanic()).predict(tables.titanic().X)
    heading("Forest fit", "Rows x columns", *FORESTS, "Speed-up", "Score: ours, scikit-learn's")
    predictions, models = [], dict[str, Any]()

    def fit(name: str, table: Table) -> None:
        models[name] = FORESTS[name](table)

    for train, test in _inputs(options):
        label = f"{len(train.y):,} x {train.name}"
        # YDF is never near the fastest, and its full trees on a million rows take too long.
        names = [name for name in FORESTS if name != "YDF" or len(train.y) < _LARGEST[0]]
        times = best_times({name: partial(fit, name, train) for name in names})
        scorer = accuracy_score if train.has_classes else r2_score
        scores = [f"{scorer(test.y, models[name].predict(test.X)):.3f}" for name in names[:2]]
        row(
            label,
            *(duration(times[name]) if name in times else "" for name in FORESTS),
            speed_up(times),
            ", ".join(scores),
        )
        cells = []
        for size in _BATCHES:
            # A small table's rows repeat, but in no order that a processor could learn.
            X = test.part(np.random.default_rng(0).choice(len(test.y), size, size > len(test.y))).X
            times = best_times({name: partial(models[name].predict, X) for name in names})
            rival = min(names[1:], key=times.__getitem__)
            cells.append(f"{duration(times['treeport'])}, {speed_up(times)} {rival}")
        predictions.append((label, *cells))
        models.clear()
    heading(
        "Forest predict, against the fastest peer",
        "Fitted on",
        *(f"{size:,} at once" for size in _BATCHES),
    )
    for cells in predictions:
        row(*cells)


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def _memory_of(name: str, X: Any, y: Any) -> tuple[float, float]:
    FORESTS[name](tables.titanic())
    table = Table("", np.load(X), np.load(y), True)
    before = _peak_megabytes()
    FORESTS[name](table)
    return _peak_megabytes(), _peak_megabytes() - before


def _write_table(folder: Any, seed: int) -> None:
    table = tables.synthetic(*_LARGEST, seed)
    np.save(folder / "X.npy", table.X)
    np.save(folder / "y.npy", table.y)


def memory(options: Any) -> None:
    folder, context = options.scratch, multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        fresh.submit(_write_table, folder, options.seed).result()
        ours, theirs = (
            fresh.submit(_memory_of, name, folder / "X.npy", folder / "y.npy").result()
            for name in list(FORESTS)[:2]
        )
    heading(
        "Peak memory of a 1,000,000 x 20 forest", "Measure", "treeport", "scikit-learn", "Ratio"
    )
    for label, own, other in zip(
        ("The whole process", "Added by `fit`"), ours, theirs, strict=True
    ):
        row(
            label,
            f"{own:,.0f} MB",
            f"{other:,.0f} MB",
            f"{own / other:.2f}",
        )
