"""Repeated nested cross-validation: each fold chooses its words, cleans and searches anew."""

from collections.abc import Callable, Sequence

import numpy as np

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.errors import TooFewRows
from treeport.evaluate.folds.out_of_fold import (
    CvPlan,
    OutOfFold,
    PredictedFold,
    needs_leaves,
    traits_of,
)
from treeport.models.builder import ModelBuilder, shape_of
from treeport.models.shape import MOST_CV_ROWS
from treeport.progress import counted, portion
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order, part_of


def _n_repeats(config: Config, dataset: Dataset) -> int:
    if dataset.splitter.times is not None:
        return 1  # forward folds are the same each time
    return shape_of(dataset).cv_repeats(config.cv.repeats)


def outer_folds(config: Config, dataset: Dataset) -> list[FoldRows]:
    """Every model gets the same."""
    rows, seed = dataset.train, config.seed
    if len(rows) > MOST_CV_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, MOST_CV_ROWS, replace=False))
    splitter = dataset.splitter.take(rows)
    seeds = [(seed + repeat) % 2**32 for repeat in range(_n_repeats(config, dataset))]
    return [
        (rows[kept], rows[held])
        for one in seeds
        for kept, held in splitter.folds(config.cv.folds, one)
    ]


def predict_fold(builder: ModelBuilder, division: FoldRows, candidate: int) -> PredictedFold:
    dataset, kind, threads = builder.dataset, builder.spec.kind, builder.fit_threads
    training, held = builder.fold_rows(division)
    ensemble = builder.fit(candidate, training).ensemble
    own = None
    if needs_leaves(kind, dataset):
        own = ensemble.outputs(training.X, threads)
    traits = traits_of(kind, builder.params(candidate), dataset, division[0], own)
    return PredictedFold(*division, ensemble.outputs(held.X, threads), traits)


def _with_own_words(builder: ModelBuilder, division: FoldRows) -> tuple[ModelBuilder, FoldRows]:
    """Words go with the outcome in the rows that chose them, so held-out rows must have no say."""
    if not builder.dataset.word_sources:
        return builder, division
    dataset = builder.dataset.of_fold(division)
    own = ModelBuilder(builder.config, dataset, builder.spec.name, builder.fit_threads)
    return own, (dataset.train, dataset.test)


def predict_folds(
    builder: ModelBuilder,
    divisions: Sequence[FoldRows],
    choose: Callable[[ModelBuilder, Array], int],
) -> list[PredictedFold | None]:
    """`choose` picks a candidate, given the rows to learn from."""

    def attempt(division: FoldRows) -> PredictedFold | None:
        own, (kept, held) = _with_own_words(builder, division)
        try:
            with portion(0.0, 0.5):
                candidate = choose(own, kept)
            with portion(0.5, 1.0):
                fold = predict_fold(own, (kept, held), candidate)
        except TooFewRows:
            return None
        return PredictedFold(*division, fold.outputs, fold.traits)

    return list(counted(in_order(attempt, divisions, builder.fold_threads), len(divisions)))


def cross_validate(builder: ModelBuilder, part: int = 0, parts: int = 1) -> OutOfFold:
    """The predictions of the outer folds, or of one job's part of them."""
    config, dataset = builder.config, builder.dataset
    folds, repeats = outer_folds(config, dataset), _n_repeats(config, dataset)
    predicted = predict_folds(
        builder, part_of(folds, part, parts), lambda own, rows: own.choose(rows, threads=1)
    )
    plan = CvPlan(len(folds) // repeats, repeats, min(dataset.n_train, MOST_CV_ROWS))
    held_ratio = float(np.mean([len(held) / len(kept) for kept, held in folds]))
    return OutOfFold(plan, held_ratio, predicted)
