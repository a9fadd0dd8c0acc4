"""The 95% intervals of a regression's scores."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from treeport.evaluate.uncertainty.influence import ends_within, skewed_ends
from treeport.evaluate.uncertainty.resampling import TAILS, Units, efficiency, t_quantile
from treeport.scores.metrics import losses_of_constant, score_once, unit_of
from treeport.scores.row_losses import concordances, row_losses
from treeport.scores.score import Score, Scores
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array, frozen

_DRAWS = 2000


@lru_cache(2)  # every model is scored on the same training rows and test rows
def _draws(n_units: int, seed: int) -> Array:
    """How often each unit counts: once in the sample itself, and then in each draw."""
    drawn = Units(np.arange(n_units), n_units).draws(_DRAWS, np.random.default_rng(seed))
    return frozen(np.column_stack([np.ones(n_units), drawn]), np.float64)


def _ratio_bounds(
    row_top: Array, row_bottom: Array, units: Units, weights: Array, draws: Array
) -> Array:
    """The studentised bootstrap for a ratio of weighted sums. It follows a skew in the errors."""
    top, bottom = units.totals(row_top * weights), units.totals(row_bottom * weights)
    terms = np.stack([top, bottom, top * top, top * bottom, bottom * bottom])
    sums = np.einsum("tu,ud->td", terms, draws)
    with np.errstate(all="ignore"):
        ratio = sums[0] / sums[1]
        error = np.sqrt(sums[2] - 2 * ratio * sums[3] + ratio**2 * sums[4]) / sums[1]
        pivots = (ratio[1:] - ratio[0]) / error[1:]
        log_pivots = special.xlogy(ratio[1:], ratio[1:] / ratio[0]) / error[1:]
    usable = np.isfinite(pivots)
    if usable.sum() < _DRAWS / 2 or not units.are_enough:
        return np.full(2, 0.0 if ratio[0] == 0 else math.nan)
    # The lower end is on the log scale, so that it stays above 0.
    low = ratio[0] * np.exp(-error[0] / ratio[0] * np.quantile(log_pivots[usable], TAILS[1]))
    high = ratio[0] - error[0] * np.quantile(pivots[usable], TAILS[0])
    # No draw holds an error beyond the largest that was seen, though heavy tails have such.
    influence = (row_top - ratio[0] * row_bottom) * weights / bottom.sum()
    skewed = skewed_ends(ratio[0], influence, units, weights, (0, math.inf))
    return np.array([min(low, skewed[0]), max(high, skewed[1])])


def gini_influence(target: Array, ranking: Array, weights: Array) -> Array:
    """Each row's influence on the normalised Gini coefficient, a ratio of two means over pairs."""
    target = target / unit_of(target)
    top, bottom = (concordances(target, order, weights) * weights for order in (ranking, target))
    return 2 * (top - top.sum() / bottom.sum() * bottom) / bottom.sum()


def left_and_whole(
    metric: str, target: Array, predicted: Array, weights: Array, scoring: Scoring
) -> tuple[Array, Array]:
    """For R² or the deviance explained: each row's loss, and that of the best constant."""
    if metric == "r2":
        unit = unit_of(target)
        spread = np.square(target / unit - np.average(target / unit, weights=weights))
        return np.square((predicted - target) / unit), spread
    left = row_losses(scoring.losses[0], scoring, target, predicted)
    return left, losses_of_constant(scoring, target, weights)


def number_scores(
    target: Array, outputs: Array, units: Units, seed: int, weights: Array, scoring: Scoring
) -> Scores:
    values = {
        name: score_once(name, target, outputs, weights, scoring=scoring)
        for name in scoring.metrics
    }
    pooled, predicted, unit = units.pooled(), outputs[:, 0], unit_of(target)
    draws = _draws(pooled.n_units, seed)

    def of_mean(losses: Array) -> Array:
        size = unit_of(losses)
        return _ratio_bounds(losses / size, np.ones(len(losses)), pooled, weights, draws) * size

    def of_explained(left: Array, whole: Array) -> Array:
        size = unit_of(whole)
        return 1 - _ratio_bounds(left / size, whole / size, pooled, weights, draws)[::-1]

    def ends(name: str) -> Array | tuple[float, float]:
        if name == "rmse":
            return np.sqrt(of_mean(np.square((predicted - target) / unit))) * unit
        if name in ("r2", "deviance_explained"):
            return of_explained(*left_and_whole(name, target, predicted, weights, scoring))
        if name == "gini":
            influence = gini_influence(target, predicted, weights)
            skewed = skewed_ends(values[name], influence, units, weights, (-1, 1))
            # A ratio's skew is too unsure to shorten either side by it.
            degrees = max(units.n_units * efficiency(units.totals(weights)) - 1, 1)
            margin = t_quantile(degrees) * math.hypot(*units.totals(influence))
            low, high = ends_within(values[name], margin, (-1, 1))
            return np.minimum(skewed[0], low), np.maximum(skewed[1], high)
        return of_mean(row_losses(name, scoring, target, predicted))

    return {
        name: Score(value) if math.isnan(value) else Score.within(value, *ends(name))
        for name, value in values.items()
    }
