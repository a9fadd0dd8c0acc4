"""The default models beside default CatBoost, on real tables. Each has one thread."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

import treeport
from benchmarks.arena_tables import ARENA, FURTHER, folds, load, loss
from benchmarks.tables import Table
from benchmarks.timing import duration, heading, row
from treeport.config import complete
from treeport.dataset.prepare import Preparation
from treeport.estimators.loaded import LoadedModel
from treeport.evaluate.decisions.finishing import finish
from treeport.evaluate.decisions.goal import goal_of
from treeport.evaluate.folds.cross_validation import cross_validate
from treeport.models.builder import ModelBuilder

Contender = Callable[[Table, Table, Path], Any]


def catboost(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    import catboost as peer

    texts = list(kept.X.select_dtypes("category"))
    kind = peer.CatBoostClassifier if kept.has_classes else peer.CatBoostRegressor
    model = kind(thread_count=1, verbose=0, allow_writing_files=False, cat_features=texts)
    # It takes no missing value in a category.
    X, new = (
        one.X.assign(**{name: one.X[name].astype(object).fillna("").astype(str) for name in texts})
        for one in (kept, held)
    )
    return outputs_of(model.fit(X, kept.y), held._replace(X=new))


def boost(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    kind = treeport.BoostClassifier if kept.has_classes else treeport.BoostRegressor
    return outputs_of(kind(random_state=0).fit(kept.X, kept.y), held)


def forest(kept: Table, held: Table, scratch: Path) -> np.ndarray:
    """As a run makes it. One repeat of the folds is enough to calibrate it."""
    files = {"data": kept, "test": held}
    for key, table in files.items():
        table.X.assign(outcome=table.y).to_parquet(scratch / f"{key}.parquet")
    config = complete(
        {key: str(scratch / f"{key}.parquet") for key in files}
        | {"target": "outcome", "split": {"independent": True}, "cv": {"repeats": 1}}
        | {"task": "classification" if kept.has_classes else "regression"}
    )
    dataset = Preparation(config).dataset()
    builder = ModelBuilder(config, dataset, "forest")
    candidate = builder.choose(dataset.train)
    model = builder.as_model(candidate, builder.fit(candidate).ensemble)
    if kept.has_classes:
        model = finish(model, dataset, cross_validate(builder), goal_of(config, dataset.profile))
    with warnings.catch_warnings(action="ignore"):  # of new categories
        return outputs_of(LoadedModel(**vars(model)), held)


def outputs_of(model: Any, held: Table) -> np.ndarray:
    return model.predict_proba(held.X) if held.has_classes else model.predict(held.X)


def measure(contender: Contender, table: Table, scratch: Path) -> tuple[float, float]:
    """The mean loss over the folds, and the processor time."""
    started = time.process_time()
    losses = [loss(held, contender(kept, held, scratch)) for kept, held in folds(table)]
    return float(np.mean(losses)), time.process_time() - started


def _compare(title: str, entries: list[Any], scratch: Path) -> None:
    heading(title, "Table", "CatBoost's loss", "boost", "forest", "CatBoost's time", "boost's time")
    measure(boost, load(*entries[0]), scratch)  # so that compiling is not timed
    measured = []
    for table in (load(*entry) for entry in entries):
        found = [measure(one, table, scratch) for one in (catboost, boost, forest)]
        measured.append(found)
        losses, times = np.transpose(found)
        ratios = (f"{one / losses[0]:.3f}" for one in losses[1:])
        row(table.name, f"{losses[0]:.4g}", *ratios, *map(duration, times[:2]))
    losses, times = np.transpose(measured)
    ratios = (f"{gmean(one / losses[0]):.3f}" for one in losses[1:])
    row("All", "", *ratios, *map(duration, times[:2].sum(axis=1)))


def arena(options: Any) -> None:
    _compare("Loss as a multiple of default CatBoost's", ARENA, options.scratch)


def further(options: Any) -> None:
    _compare("The same, on tables that did not guide the defaults", FURTHER, options.scratch)
