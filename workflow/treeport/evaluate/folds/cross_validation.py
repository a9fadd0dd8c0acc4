"""Repeated nested cross-validation: each fold learns its own words, cleaning and tuning."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.errors import TooFewRows
from treeport.evaluate.folds.out_of_fold import (
    CvPlan,
    Forecast,
    OutOfFold,
    PredictedFold,
    rows_beyond,
    traits_of,
)
from treeport.models.builder import ModelBuilder, shape_of
from treeport.models.shape import MOST_CV_ROWS
from treeport.progress import counted, portion
from treeport.trees.threads import in_order, part_of


def _n_repeats(config: Config, dataset: Dataset) -> int:
    if dataset.splitter.times is not None:
        return 1  # forward folds are the same each time
    return shape_of(dataset).cv_repeats(config.cv.repeats)


def outer_folds(config: Config, dataset: Dataset) -> list[FoldRows]:
    """The outer folds of all repeats, which are the same for every model."""
    rows, seed = dataset.train, config.seed
    if len(rows) > MOST_CV_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, MOST_CV_ROWS, replace=False))
    splitter = dataset.splitter.take(rows)
    seeds = [(seed + repeat) % 2**32 for repeat in range(_n_repeats(config, dataset))]
    return [
        (rows[kept], rows[held])
        for repeat_seed in seeds
        for kept, held in splitter.folds(config.cv.folds, repeat_seed)
    ]


def predict_fold(builder: ModelBuilder, fold: FoldRows, candidate: int) -> PredictedFold:
    (training, held), threads = builder.fold_rows(fold), builder.fit_threads
    ensemble = builder.candidates.trainers[candidate].for_a_fold().fit(training, threads).ensemble
    predict = partial(ensemble.outputs, training.X, threads)
    kind, params = builder.spec.kind, builder.params(candidate)
    traits = traits_of(kind, params, builder.dataset, fold[0], predict)
    return PredictedFold(*fold, ensemble.outputs(held.X, threads), traits)


def _with_own_words(builder: ModelBuilder, fold: FoldRows) -> tuple[ModelBuilder, FoldRows]:
    """Chooses the word features again without the held-out rows, whose outcomes would leak."""
    if not builder.dataset.word_sources:
        return builder, fold
    dataset = builder.dataset.of_fold(fold)
    builder = ModelBuilder(builder.config, dataset, builder.spec.name, builder.fit_threads)
    return builder, (dataset.train, dataset.test)


def predict_folds(
    builder: ModelBuilder, folds: Sequence[FoldRows], candidate: int | None = None
) -> list[PredictedFold | None]:
    """Without a `candidate`, each fold chooses its own from the rows that it learns from."""

    def attempt(fold: FoldRows) -> PredictedFold | None:
        beyond = rows_beyond(builder.dataset, fold)
        fold_builder, (kept, held) = _with_own_words(builder, (fold[0], np.append(fold[1], beyond)))
        try:
            with portion(0.0, 0.5):
                chosen = fold_builder.choose(kept, threads=1) if candidate is None else candidate
            with portion(0.5, 1.0):
                predicted = predict_fold(fold_builder, (kept, held), chosen)
        except TooFewRows:
            return None
        outputs, later = np.split(predicted.outputs, [len(fold[1])])
        forecast = Forecast(beyond, later) if len(beyond) else None
        return PredictedFold(*fold, outputs, predicted.traits, forecast)

    return list(counted(in_order(attempt, folds, builder.fold_threads), len(folds)))


def as_out_of_fold(
    config: Config, dataset: Dataset, folds: list[FoldRows], predicted: list[PredictedFold | None]
) -> OutOfFold:
    repeats = _n_repeats(config, dataset)
    plan = CvPlan(len(folds) // repeats, repeats, min(dataset.n_train, MOST_CV_ROWS))
    held_ratio = float(np.mean([len(held) / len(kept) for kept, held in folds]))
    return OutOfFold(plan, held_ratio, predicted)


def cross_validate(builder: ModelBuilder, part: int = 0, parts: int = 1) -> OutOfFold:
    """The predictions of the outer folds, or of one job's part of them."""
    folds = outer_folds(builder.config, builder.dataset)
    predicted = predict_folds(builder, part_of(folds, part, parts))
    return as_out_of_fold(builder.config, builder.dataset, folds, predicted)
