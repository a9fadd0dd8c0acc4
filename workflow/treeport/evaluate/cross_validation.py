"""Repeated nested cross-validation: cleaning and the search are done again inside each fold."""

import numpy as np
from msgspec import Struct

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.layout import Division
from treeport.errors import TooFewRows
from treeport.models.builder import ModelBuilder
from treeport.models.kinds import LARGE
from treeport.scores.metrics import metrics_for, score_once
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order, part_of

_MOST_ROWS = 50_000  # a larger table is sampled


class CvPlan(Struct):
    """`cv` in metrics.json."""

    folds: int  # in one repeat
    repeats: int
    rows: int


class FoldScores(Struct):
    plan: CvPlan
    held_ratio: float  # of the rows scored to the rows learned from
    scores: Array  # folds x metrics


def _n_repeats(config: Config, dataset: Dataset) -> int:
    if dataset.layout.times is not None:
        return 1  # forward folds are the same each time
    return config["cv"].get("repeats", 3 if dataset.n_train <= LARGE else 1)


def outer_folds(config: Config, dataset: Dataset) -> list[Division]:
    """Every model gets the same."""
    rows, seed = dataset.train, config["seed"]
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MOST_ROWS, replace=False))
    layout = dataset.layout.take(rows)
    seeds = [(seed + repeat) % 2**32 for repeat in range(_n_repeats(config, dataset))]
    return [
        (rows[kept], rows[held])
        for one in seeds
        for kept, held in layout.folds(config["cv"]["folds"], one)
    ]


def cross_validate(builder: ModelBuilder, part: int = 0, parts: int = 1) -> FoldScores:
    """The scores on the outer folds, or on one job's part of them."""
    config, dataset = builder.config, builder.dataset
    folds, metrics = outer_folds(config, dataset), metrics_for(dataset.n_classes)

    def score(fold: Division) -> list[float]:
        try:
            candidate = builder.choose(fold[0], threads=1)
            training, held = builder.fold_rows(fold)
            ensemble = builder.fit(candidate, training).ensemble
        except TooFewRows:
            return [np.nan] * len(metrics)
        outputs = ensemble.outputs(held.X, builder.fit_threads)
        positive = dataset.profile.positive
        return [score_once(one, held.target, outputs, held.weights, positive) for one in metrics]

    scores = list(in_order(score, part_of(folds, part, parts), builder.fold_threads))
    repeats = _n_repeats(config, dataset)
    plan = CvPlan(len(folds) // repeats, repeats, min(dataset.n_train, _MOST_ROWS))
    held_ratio = float(np.mean([len(held) / len(kept) for kept, held in folds]))
    return FoldScores(plan, held_ratio, np.array(scores).reshape(-1, len(metrics)))
