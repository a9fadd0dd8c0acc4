"""Do the ranges cover what they promise, and are cut-offs and calibrations as good as others'?"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks import arena_tables
from benchmarks.timing import heading, row
from treeport import ForestClassifier
from treeport.config import complete
from treeport.dataset.dataset import Dataset
from treeport.dataset.prepare import Preparation
from treeport.evaluate.decisions.finishing import finish
from treeport.evaluate.decisions.goal import goal_of
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.evaluate.folds.out_of_fold import OutOfFold
from treeport.models.builder import ModelBuilder
from treeport.models.fitted.model import Model
from treeport.models.fitted.ranges import COVERAGE

_FOREST: dict[str, Any] = {"n_estimators": 50}
_MODELS = {
    "tree": {"kind": "cart", "params": {"max_leaf_nodes": 16, "min_samples_leaf": 0.02}},
    "forest": {"kind": "forest", "params": _FOREST | {"max_features": 0.5}},
}
_NEW_ROWS, _DRAWS, _SPLITS = 5000, 10, 4
# Each takes a generator, the columns and the true mean, and gives the target.
_NOISES: dict[str, Callable[[np.random.Generator, Any, Any], Any]] = {
    "Even noise": lambda rng, X, mean: mean + rng.normal(size=len(X)),
    "Heavy tails": lambda rng, X, mean: mean + rng.standard_t(2, len(X)),
    "Noise by another column": lambda rng, X, mean: mean + rng.normal(0, np.exp(X[:, 4] * 0.6)),
    "Prices": lambda rng, X, mean: np.exp(mean / 3 + rng.normal(0, 0.3, len(X))),
    "Counts": lambda rng, X, mean: rng.poisson(np.exp(mean / 3)),
}


class Finished(NamedTuple):
    model: Model
    dataset: Dataset
    out_of_fold: OutOfFold


def _finished(settings: dict[str, Any], seed: int) -> Iterator[tuple[str, Finished]]:
    config = complete({"models": _MODELS, "seed": seed} | settings)
    dataset = Preparation(config).dataset()
    for name in config.models:
        builder = ModelBuilder(config, dataset, name)
        found, goal = cross_validate(builder), goal_of(config, dataset.profile)
        candidate = builder.choose(dataset.train)
        model = builder.as_model(candidate, builder.fit(candidate).ensemble)
        yield name, Finished(finish(model, dataset, found, goal), dataset, found)


def _simulated(folder: Path, X: Any, y: Any) -> dict[str, Any]:
    """The settings for a run that tests on `_NEW_ROWS` of these rows."""
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "table.csv", index=False)
    split = {"independent": True, "test_size": _NEW_ROWS / len(y)}
    return {"data": str(folder / "table.csv"), "target": "y", "split": split}


def _columns(rng: np.random.Generator, n_rows: int) -> tuple[Any, Any]:
    X = rng.normal(size=(n_rows + _NEW_ROWS, 5)).round(3)
    return X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + (X[:, 2] > 0)


def _range_figures(model: Model, dataset: Dataset, found: OutOfFold) -> list[float]:
    """The coverage, that of each third, and the mean width over that of a constant range."""
    assert model.ranges
    values, target = dataset.values[dataset.test], dataset.target[dataset.test]
    predictions = model.outputs(values)[:, 0]
    low, high = model.ranges.around(values, predictions)
    inside = (low <= target) & (target <= high)
    thirds = np.array_split(inside[np.argsort(predictions, kind="stable")], 3)
    errors = [dataset.target[fold.held] - fold.outputs[:, 0] for fold in found.folds if fold]
    level = COVERAGE * (1 + 1 / found.plan.rows)
    constant = 2 * np.quantile(np.abs(np.concatenate(errors)), level, method="inverted_cdf")
    return [inside.mean(), *(third.mean() for third in thirds), (high - low).mean() / constant]


def _range_rows(title: str, draws: Iterator[dict[str, Any]], seed: int) -> None:
    figures: dict[str, list[list[float]]] = {}
    for draw, settings in enumerate(draws):
        for name, finished in _finished(settings | {"task": "regression"}, seed + draw):
            figures.setdefault(name, []).append(_range_figures(*finished))
    for name, own in figures.items():
        overall, *thirds, width = np.mean(own, axis=0)
        row(title, name, f"{overall:.1%}", f"{min(thirds):.1%}", f"{width:.2f}")


def _real_tables(options: Any) -> Iterator[tuple[Path, str]]:
    """Those of `--table`, or else the arena's regressions."""
    for given in options.table:
        path, target = given.rsplit(":", 1)
        yield Path(path), target
    for package, item, target, has_classes, *dropped in [] if options.table else arena_tables.ARENA:
        if not has_classes:
            table = arena_tables.load(package, item, target, has_classes, *dropped)
            table.X.assign(**{target: table.y}).to_csv(options.scratch / f"{item}.csv", index=False)
            yield options.scratch / f"{item}.csv", target


def ranges(options: Any) -> None:
    heading(
        f"90% ranges on test rows, averaged over {_DRAWS} draws or {_SPLITS} splits",
        "Table", "Model", "Coverage", "In the worst third", "Width, if a constant one is 1",
    )  # fmt: skip
    rng = np.random.default_rng(options.seed)
    for n_rows in (200, 1500):
        for title, noise in _NOISES.items():
            tables = (_columns(rng, n_rows) for _ in range(_DRAWS))
            draws = (_simulated(options.scratch, X, noise(rng, X, mean)) for X, mean in tables)
            _range_rows(f"{title}, {n_rows:,} rows", draws, options.seed)
    for path, target in _real_tables(options):
        settings = {"data": str(path), "target": target, "split": {"independent": True}}
        _range_rows(path.stem, iter([settings] * _SPLITS), options.seed)


def _class_figures(model: Model, dataset: Dataset, seed: int) -> list[float]:
    X, y = dataset.values[dataset.train], dataset.target[dataset.train]
    new, actual = dataset.values[dataset.test], dataset.target[dataset.test]
    forest, outputs = ForestClassifier(**_FOREST, random_state=seed), model.outputs(new)
    tuned = TunedThresholdClassifierCV(forest, scoring="f1").fit(X, y)
    theirs = [
        CalibratedClassifierCV(forest, method=method, ensemble=False).fit(X, y).predict_proba(new)
        for method in ("sigmoid", "isotonic")
    ]
    return [
        *(f1_score(actual, answers) for answers in (model.decide(outputs), tuned.predict(new))),
        *(log_loss(actual, one) for one in (model.uncalibrated(new), outputs, *theirs)),
    ]


def cutoffs(options: Any) -> None:
    heading(
        f"A forest's cut-off and calibration beside scikit-learn's, over {_DRAWS} draws",
        "Table", "F1", "With its tuner", "Log loss before", "After", "Sigmoid", "Isotonic",
    )  # fmt: skip
    rng = np.random.default_rng(options.seed)
    settings = {"models": {"m": {"kind": "forest", "params": _FOREST}}, "positive": 1}
    settings |= {"decision": {"maximize": "f1"}}
    for n_rows in (400, 3000):
        for title, offset in (("Even classes", 0.5), ("A rare class", 4.5)):
            figures = []
            for seed in range(options.seed, options.seed + _DRAWS):
                X, mean = _columns(rng, n_rows)
                y = (rng.random(len(X)) < special.expit(mean - offset)).astype(int)
                [(_, finished)] = _finished(_simulated(options.scratch, X, y) | settings, seed)
                figures.append(_class_figures(finished.model, finished.dataset, seed))
            row(f"{title}, {n_rows:,} rows", *(f"{one:.3f}" for one in np.mean(figures, axis=0)))
