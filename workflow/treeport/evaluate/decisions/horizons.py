"""Learns how a regression's errors grow with the distance from its last training date."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs
from scipy import stats

from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.conformal import Ahead, choose_ranges
from treeport.evaluate.folds.out_of_fold import PooledFolds, PredictedFold
from treeport.models.fitted.ranges import COVERAGE, Horizon, Ranges, TimeTerm
from treeport.scores.metrics import unit_of, weighted_quantile
from treeport.trees.compiled import Array

# A few folds cannot show that nothing will ever change, so the least growth is above 0.
_GROWTHS = np.geomspace(0.5, 32, 25)
_STRAYS = 0.01  # of the rows, at either end
_SAMPLE, _MOST_LEVELS = 20_000, 60
_EXACT, _NEAR_ENOUGH = 1e-4, 0.1  # of the time's variance, left unexplained by its columns


class _Forecasts(NamedTuple):
    """The forward folds' predictions for all the training rows after their own."""

    pool: PooledFolds
    times: Array  # of the predicted rows, in spans of the training rows
    origins: Array  # the time of the last row that each one's fold learned from

    @property
    def distances(self) -> Array:
        return self.times - self.origins


def _elapsed(dataset: Dataset) -> Array:
    """Each training row's time, in spans of the training rows. A few stray dates do not count."""
    assert dataset.splitter.times is not None
    times = dataset.splitter.times[: dataset.n_train]
    times = times / unit_of(times)
    inner = np.ptp(np.quantile(times, [_STRAYS, 1 - _STRAYS])) / (1 - 2 * _STRAYS)
    return (times - times.max()) / (min(inner, np.ptp(times)) or np.ptp(times))


def _pool_forecasts(folds: Sequence[PredictedFold | None], dataset: Dataset) -> _Forecasts | None:
    """A fold counts by the rows that it learned from, as the later ones are more like the model."""
    elapsed, parts = _elapsed(dataset), []
    for fold in filter(None, folds):
        predicted = [(fold.held, fold.outputs)]
        if fold.beyond and not dataset.trades_date_for_calendar:
            predicted.append((fold.beyond.rows, fold.beyond.outputs))
        for rows, outputs in predicted:
            weights = dataset.weights[rows] * (len(fold.learned) / dataset.n_train)
            parts.append((rows, outputs, weights, np.full(len(rows), elapsed[fold.learned].max())))
    if not parts:
        return None
    rows, outputs, weights, origins = map(np.concatenate, zip(*parts, strict=True))
    groups = dataset.splitter.groups
    units = pd.factorize(rows if groups is None else groups[rows])[0]
    pool = PooledFolds(rows, outputs, dataset.target[rows], weights, units)
    return _Forecasts(pool, elapsed[rows], origins)


def _growth(forecasts: _Forecasts) -> float:
    """The line over the distance that is nearest to the errors' quantile, by pinball loss."""
    pool, unit = forecasts.pool, unit_of(forecasts.pool.target)
    sizes = np.abs(pool.target / unit - pool.outputs[:, 0] / unit)

    def loss(growth: float) -> float:
        factors = 1 + growth * forecasts.distances
        over = sizes - factors * weighted_quantile(
            sizes / factors, COVERAGE, pool.weights * factors
        )
        return float(
            np.average(np.maximum(COVERAGE * over, (COVERAGE - 1) * over), 0, pool.weights)
        )

    return float(min(_GROWTHS, key=loss))


def _fit_terms(dataset: Dataset, indices: list[int]) -> tuple[list[TimeTerm], float]:
    """The time as a sum over these columns, by least squares, and the variance that is left."""
    rows = dataset.train[:: 1 + dataset.n_train // _SAMPLE]
    elapsed, blocks, spreads = _elapsed(dataset)[rows], [], []
    for index in indices:
        values, n_levels = dataset.values[rows, index], len(dataset.cleaning.columns[index].levels)
        spreads.append(1.0 if n_levels else np.ptp(values) or 1.0)
        block = values[:, None] == np.arange(n_levels) if n_levels else values[:, None]
        blocks.append((block - block.mean(axis=0)) / spreads[-1])
    X, centred = np.hstack(blocks), elapsed - elapsed.mean()
    # einsum adds in one order, however many cores there are.
    slopes = np.linalg.lstsq(np.einsum("ri,rj", X, X), np.einsum("ri,r", X, centred), 1e-10)[0]
    by_column = np.split(slopes, np.cumsum([block.shape[1] for block in blocks])[:-1])
    terms = [
        TimeTerm(index, by_level=own.tolist())
        if dataset.cleaning.columns[index].has_levels
        else TimeTerm(index, slope=float(own[0] / spread))
        for index, own, spread in zip(indices, by_column, spreads, strict=True)
    ]
    return terms, float(np.var(centred - np.einsum("ri,i", X, slopes)) / np.var(elapsed))


def _time_terms(dataset: Dataset) -> list[TimeTerm]:
    """How a new row's columns give its time. Nothing if the model reads too few of them."""
    time, columns = dataset.profile.time, dataset.cleaning.columns
    named = {*time.names, *time.reads} if time else set()
    indices = [
        index
        for index, column in enumerate(columns)
        if column.name in named
        and len(column.levels) <= _MOST_LEVELS
        and not np.isnan(dataset.values[: dataset.n_train, index]).any()
    ]
    numbers = [index for index in indices if not columns[index].has_levels]
    if not numbers:  # later rows would bring new categories
        return []
    terms, left = min((_fit_terms(dataset, [index]) for index in numbers), key=lambda fit: fit[1])
    if left > _EXACT:
        terms, left = _fit_terms(dataset, indices)
    return terms if left <= _NEAR_ENOUGH else []


def _horizon(forecasts: _Forecasts, dataset: Dataset) -> Horizon | None:
    if not (terms := _time_terms(dataset)):
        return None
    times = sum(term.of(dataset.values[: dataset.n_train]) for term in terms)
    usual = np.average(forecasts.distances, weights=forecasts.pool.weights)
    # The folds' errors grew with seasons that they had not seen, but such a refit has seen them.
    growth = float(_GROWTHS[0]) if dataset.trades_date_for_calendar else _growth(forecasts)
    return Horizon(terms, float(np.max(times)), growth, float(usual))


def choose_ranges_ahead(folds: Sequence[PredictedFold | None], dataset: Dataset) -> Ranges | None:
    """The range for a split in time, where a model is used further ahead than a fold is scored."""
    if not (forecasts := _pool_forecasts(folds, dataset)):
        return None
    pool, horizon = forecasts.pool, _horizon(forecasts, dataset)
    factors = horizon.at(forecasts.distances) if horizon else np.ones(len(pool.rows))
    ranks = [stats.rankdata(times) for times in (forecasts.times, forecasts.origins)]
    ranges = choose_ranges(pool, dataset, Ahead(factors, ranks))
    return ranges and structs.replace(ranges, horizon=horizon)
