"""Boosters of a fixed size: fitting, predicting, SHAP values and memory."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, mean_squared_error

import treeport
from benchmarks import tables
from benchmarks.boost_peers import BOOSTERS, LEAVES, ROUNDS, LightGbm
from benchmarks.memory import LARGEST, compare_memory
from benchmarks.tables import Table
from benchmarks.timing import best_times, duration, heading, row, speed_up

_SHAPES = [
    (1_000, 10, 2, "continuous"),
    (1_000, 30, 0, "continuous"),
    (10_000, 20, 5, "coarse"),
    (10_000, 500, 2, "continuous"),
    (100_000, 20, 2, "continuous"),
    (100_000, 20, 2, "categorical"),
    (100_000, 20, 0, "incomplete"),
    LARGEST,
]
_PREDICTED, _EXPLAINED = (1, 10, 1_000, 100_000), (1, 10, 300)
_TEST_ROWS = 20_000
_FIT_SECONDS, _USE_SECONDS = 0.8, 0.1


def _inputs(options: Any) -> Iterator[tuple[Table, Table]]:
    """Training and test rows."""
    yield from (tables.divided(tables.real(one), options.seed) for one in options.table)
    for size, *rest in _SHAPES:
        n_rows = tables.moved(size, options.seed)
        table = tables.synthetic(n_rows + _TEST_ROWS, *rest, options.seed)
        yield table.part(slice(n_rows)), table.part(slice(n_rows, None))


def _fitted(name: str, table: Table) -> Any:
    model = BOOSTERS[name](table)
    model.fit(table.X, table.y)
    return model


def _loss(model: Any, test: Table) -> float:
    outputs = np.asarray(model.predict(model.form(test.X)), float)
    if not test.has_classes:
        return mean_squared_error(test.y, outputs)
    if outputs.ndim == 1:
        return log_loss(test.y, outputs)
    totals = outputs.sum(axis=1, keepdims=True)  # not quite 1 in single precision
    return log_loss(test.y, outputs / totals, labels=range(outputs.shape[1]))


def _race(models: Mapping[str, Any], method: str, test: Table, n_rows: int) -> str:
    X = test.drawn(n_rows).X
    contenders = {
        name: partial(getattr(model, method), model.form(X))
        for name, model in models.items()
        if hasattr(model, method)
    }
    if len(contenders) == 1:
        return "no peer"
    times = best_times(contenders, _USE_SECONDS)
    rival = min(list(times)[1:], key=times.__getitem__)
    return f"{duration(times['treeport'])}, {speed_up(times)} {rival}"


def _one_row_of_a_frame(ours: Any, train: Table, test: Table) -> list[str]:
    """Each is given the same frame, whose conversion is then on the clock."""
    X = test.drawn(1).X
    with tempfile.TemporaryDirectory() as folder:
        ours.model.save(Path(folder, "model.npz"))
        loaded = treeport.load(Path(folder, "model.npz"))
    # LightGBM needs the frame at fitting too, to know its categories.
    peer = LightGbm(train)
    peer.fit(train.X, train.y)
    cells = []
    for predict in (ours.predict, loaded.predict):
        contenders = {"treeport": partial(predict, X), "LightGBM": partial(peer.predict, X)}
        times = best_times(contenders, _USE_SECONDS)
        cells.append(f"{duration(times['treeport'])}, {speed_up(times)}")
    return cells


def boosting(options: Any) -> None:
    small = tables.titanic()
    for size in (1, 100):  # imports and compiled code are loaded before any clock starts
        models = {name: _fitted(name, small) for name in BOOSTERS}
        for method in ("predict", "shap_values"):
            _race(models, method, small, size)
    heading(
        f"Booster fit, with the held-out loss: {ROUNDS} rounds of {LEAVES} leaves",
        "Rows x columns",
        *BOOSTERS,
        "Speed-up",
    )
    predictions, explanations, frames = [], [], []
    for train, test in _inputs(options):
        label = f"{len(train.y):,} x {train.name}"
        models = {name: kind(train) for name, kind in BOOSTERS.items()}
        fits = {name: partial(one.fit, one.form(train.X), train.y) for name, one in models.items()}
        times = best_times(fits, _FIT_SECONDS)
        cells = (f"{duration(times[name])}, {_loss(models[name], test):.4g}" for name in models)
        row(label, *cells, speed_up(times))
        predictions.append([label, *(_race(models, "predict", test, n) for n in _PREDICTED)])
        explanations.append([label, *(_race(models, "shap_values", test, n) for n in _EXPLAINED)])
        if "LightGBM" in models and isinstance(test.X, pd.DataFrame):
            frames.append([label, *_one_row_of_a_frame(models["treeport"], train, test)])
    for work, sizes, lines in (
        ("predict", _PREDICTED, predictions),
        ("SHAP values", _EXPLAINED, explanations),
    ):
        heading(
            f"Booster {work}, against the fastest peer",
            "Fitted on",
            *(f"{size:,} at once" for size in sizes),
        )
        for line in lines:
            row(*line)
    heading("One row of a frame, against LightGBM", "Fitted on", "Estimator", "Loaded model")
    for line in frames:
        row(*line)


def boosting_memory(options: Any) -> None:
    compare_memory("booster", {name: partial(_fitted, name) for name in BOOSTERS}, options)
