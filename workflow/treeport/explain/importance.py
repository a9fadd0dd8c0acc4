"""Permutation importance: how far the score on held-out rows drops when a column is shuffled."""

import numpy as np

from treeport.evaluate.uncertainty.resampling import TAILS, Units, efficiency, t_quantile
from treeport.models.ensemble import Ensemble
from treeport.scores.metrics import scorer_of
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.trees.compiled import Array

_DRAWS = 400
_CELLS_AT_ONCE = 1 << 23


def importance_metric(is_classes: bool, scoring: Scoring) -> str:
    return "auc" if is_classes else "r2" if scoring.loss == "rmse" else "deviance_explained"


def score_drops(
    ensemble: Ensemble,
    X: Array,
    target: Array,
    groups: list[Array],
    orders: list[Array],
    weights: Array,
    threads: int = 1,
    scoring: Scoring = SQUARED_ERROR,
) -> Array:
    """Groups x shuffles x weightings: the drop in the score when a group is shuffled."""
    is_classes = ensemble.n_outputs > 1
    scorer = scorer_of(importance_metric(is_classes, scoring), None, scoring)

    def scores(outputs: Array) -> Array:
        # Shuffled predictions are added up in another order, and rounding must not break ties.
        return scorer(target, outputs.round(12) if is_classes else outputs, weights)

    before, drops = scores(ensemble.outputs(X, threads)[None]), []
    shuffled = X[np.array(orders)]
    step = max(1, _CELLS_AT_ONCE // (len(orders) * len(X) * ensemble.n_outputs))
    for start in range(0, len(groups), step):
        outputs = ensemble.outputs_replaced(X, shuffled, groups[start : start + step], threads)
        drops.append(before - scores(outputs.reshape(-1, *outputs.shape[2:])))
    return np.concatenate(drops).reshape(len(groups), len(orders), -1)


def permutation_importance(
    ensemble: Ensemble,
    X: Array,
    target: Array,
    groups: list[Array],
    units: Units,
    n_shuffles: int,
    seed: int,
    threads: int = 1,
    row_weights: Array | None = None,
    scoring: Scoring = SQUARED_ERROR,
) -> Array:
    """Groups x (value, low, high). Each bootstrap draw takes its own rows and its own shuffles."""
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(X)) for _ in range(n_shuffles)]
    weights = np.column_stack([np.ones(len(X)), units.draws(_DRAWS, rng)[units.of_row]])
    if row_weights is not None:
        weights *= row_weights[:, None]
    drops = score_drops(ensemble, X, target, groups, orders, weights, threads, scoring)
    picks = Units(np.arange(n_shuffles), n_shuffles).draws(_DRAWS, rng) / n_shuffles
    value, drawn = drops[..., 0].mean(axis=1), np.einsum("gsd,sd->gd", drops[..., 1:], picks)
    drawn = drawn[:, ~np.isnan(drawn).any(axis=0)]
    if drawn.shape[1] < _DRAWS / 2 or not units.are_enough:
        return np.column_stack([value, np.full((len(value), 2), np.nan)])
    # With few units a bootstrap is too narrow by about the ratio of Student's t to the normal.
    effective = efficiency(weights[:, 0])
    widening = t_quantile(max(units.n_units * effective - 1, 1)) / t_quantile(1e9)
    low, high = value + (np.quantile(drawn, TAILS, axis=1) - value) * widening
    return np.column_stack([value, np.minimum(low, value), np.maximum(high, value)]).round(12) + 0.0
