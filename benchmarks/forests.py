"""Forests: fitting, predicting and memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.metrics import accuracy_score, r2_score

from benchmarks import tables
from benchmarks.memory import LARGEST, compare_memory
from benchmarks.peers import FORESTS
from benchmarks.tables import Table
from benchmarks.timing import best_times, duration, heading, row, speed_up

_SHAPES = [
    (1_000, 10, 2, "continuous"),
    (1_000, 10, 2, "coarse"),
    (1_000, 30, 0, "continuous"),
    (10_000, 50, 5, "coarse"),
    (10_000, 500, 2, "continuous"),
    (30_000, 10, 0, "continuous"),
    (60_000, 27, 2, "continuous"),
    (100_000, 20, 2, "continuous"),
    (100_000, 20, 2, "coarse"),
    (100_000, 20, 2, "categorical"),
    (100_000, 20, 2, "incomplete"),
    (100_000, 20, 8, "continuous"),
]
_BATCHES = (1, 1_000, 20_000, 100_000)


def _inputs(options: Any) -> Iterator[tuple[Table, Table]]:
    """Training and test rows."""
    for table in [tables.titanic(), *map(tables.real, options.table)]:
        yield tables.divided(table, options.seed)
    for size, *rest in _SHAPES + [LARGEST] * options.million:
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
        names = [name for name in FORESTS if name != "YDF" or len(train.y) < LARGEST[0]]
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
            X = test.drawn(size).X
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


def memory(options: Any) -> None:
    compare_memory("forest", dict(list(FORESTS.items())[:2]), options)
