"""Simulations with a known truth: do the intervals and tests keep their promises?"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from benchmarks.timing import heading, row
from treeport import ForestClassifier, TreeClassifier
from treeport.dataset.layout import Layout
from treeport.evaluate.compare import Design, compare
from treeport.evaluate.intervals import scores_with_intervals
from treeport.evaluate.resampling import Units
from treeport.explain.importance import permutation_importance
from treeport.scores.metrics import CLASS_METRICS, NUMBER_METRICS, score_once

_RUNS, _FITTED_RUNS = 2000, 500
_TRUTH_ROWS = 2_000_000
Draw = Callable[[np.random.Generator, int, str], tuple[Any, Any]]


def _noise(rng: np.random.Generator, n_rows: int, design: str) -> Any:
    """Standard normal. Half its variance is shared within a group, or carried on through time."""
    own = rng.normal(size=n_rows)
    if design == "groups":
        return (own + np.repeat(rng.normal(size=n_rows // 5), 5)) / np.sqrt(2)
    if design == "time":
        from scipy.signal import lfilter

        return (own + lfilter([0.6], [1, -0.8], rng.normal(size=n_rows + 50))[50:]) / np.sqrt(2)
    return own


def _classes(
    separation: float, proportion: float, rng: np.random.Generator, n_rows: int, design: str
) -> tuple[Any, Any]:
    y = (_noise(rng, n_rows, design) < special.ndtri(proportion)).astype(float)
    p = special.expit(separation * (y - 0.5) + _noise(rng, n_rows, design))
    return y, np.column_stack([1 - p, p])


def _numbers(
    r2: float, heavy: bool, rng: np.random.Generator, n_rows: int, design: str
) -> tuple[Any, Any]:
    guess, error = _noise(rng, n_rows, design), _noise(rng, n_rows, design)
    if heavy:  # Student's t with 5 degrees of freedom
        error *= np.sqrt(3 / rng.chisquare(5, n_rows))
    return guess + error * np.sqrt(1 / r2 - 1), guess[:, None]


def _coverage_row(
    label: str, draw: Draw, n_rows: int, design: str, rng: np.random.Generator
) -> None:
    y, outputs = draw(rng, _TRUTH_ROWS, "rows")
    truth = {
        name: score_once(name, y, outputs)
        for name in (CLASS_METRICS if outputs.shape[1] > 1 else NUMBER_METRICS)
    }
    places = np.arange(n_rows)
    layout = Layout(
        n_rows,
        None,
        places // 5 if design == "groups" else None,
        places if design == "time" else None,
    )
    covered: Counter[str] = Counter()
    for run in range(_RUNS):
        scores = scores_with_intervals(*draw(rng, n_rows, design), Units.of(layout), run)
        covered.update(
            name for name in truth if scores[name].low <= truth[name] <= scores[name].high
        )
    row(f"{n_rows:,}", design, label, *(f"{covered[name] / _RUNS:.1%}" for name in truth))


def _intervals(rng: np.random.Generator) -> None:
    designs = [
        (200, "rows"),
        (1000, "rows"),
        (200, "groups"),
        (1000, "groups"),
        (200, "time"),
        (1000, "time"),
    ]
    heading(
        f"Coverage of the 95% intervals, in {_RUNS:,} runs each",
        "Test rows",
        "Units",
        "Truth",
        "Accuracy",
        "Balanced accuracy",
        "AUC",
    )
    levels = [
        ("AUC 0.60", 0.358, 0.5),
        ("AUC 0.80, 30% positive", 1.19, 0.3),
        ("AUC 0.95", 2.326, 0.5),
        ("accuracy 0.95", 3.29, 0.5),
    ]
    for design in designs:
        for label, separation, proportion in levels:
            _coverage_row(label, partial(_classes, separation, proportion), *design, rng)
    heading("The same for regression", "Test rows", "Units", "Truth", "RMSE", "MAE", "R²")
    for design in designs:
        for label, r2, heavy in (
            ("R² 0.60", 0.6, False),
            ("R² 0.95", 0.95, False),
            ("R² 0.80, heavy tails", 0.8, True),
        ):
            _coverage_row(label, partial(_numbers, r2, heavy), *design, rng)


def _called_different(model: Any, rng: np.random.Generator) -> bool:
    """Two models on different halves of columns that are alike, and so equally good."""
    y = rng.integers(0, 2, 600)
    X, scores = rng.normal(size=(600, 6)) + 0.7 * y[:, None], dict[str, list[float]](a=[], b=[])
    for _ in range(3):
        for kept, held in Layout(600, y).folds(5, int(rng.integers(2**31))):
            for name, own in (("a", X[:, :3]), ("b", X[:, 3:])):
                probabilities = model.fit(own[kept], y[kept]).predict_proba(own[held])
                scores[name].append(score_once("auc", y[held], probabilities))
    return bool(
        compare({name: np.array(own) for name, own in scores.items()}, Design(5, 1 / 4), 1)[0][
            "better"
        ]
    )


def _called_important(model: Any, rng: np.random.Generator) -> Any:
    X = np.column_stack([rng.normal(size=(800, 3)), rng.integers(0, 100, 800)])
    y = (X[:, 0] + X[:, 1] / 2 + rng.normal(size=800) > 0).astype(int)
    model.set_params(categorical_features=[3]).fit(X[:600], y[:600])
    groups = [np.array([column]) for column in (2, 3, 0)]
    found = permutation_importance(
        model._ensemble,
        model._matrix(X[600:]),
        y[600:],
        groups,
        Units.of(Layout(200)),
        10,
        int(rng.integers(2**31)),
    )
    model.set_params(categorical_features=None)
    return found[:, 1] > 0


def coverage(options: Any) -> None:
    rng = np.random.default_rng(options.seed)
    _intervals(rng)
    titles = (
        "Equal models called different",
        "Continuous noise called important",
        "100-category noise called important",
        "A real column called important",
    )
    heading(f"Verdicts, in {_FITTED_RUNS} runs each", "Model", *titles)
    models = {
        "Tree of depth 4": TreeClassifier(max_depth=4),
        "Unpruned tree, no category guard": TreeClassifier(category_guard=None),
        "Forest of 50": ForestClassifier(50, random_state=0),
    }
    for label, model in models.items():
        different = np.mean([_called_different(model, rng) for _ in range(_FITTED_RUNS)])
        important = np.mean([_called_important(model, rng) for _ in range(_FITTED_RUNS)], axis=0)
        row(label, *(f"{proportion:.1%}" for proportion in (different, *important)))
