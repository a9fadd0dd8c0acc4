"""What matters to a model, for each of the user's columns, on rows that it has not seen."""

from typing import Any

import numpy as np

from treeport.models.model import Model
from treeport.scores.metrics import METRICS
from treeport.evaluate.resampling import TAILS, Units, t_quantile
from treeport.table.columns import Column
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import predict
from treeport.trees.replace import predict_replaced

_DRAWS = 400
_CELLS_AT_ONCE = 1 << 23
_GRID_POINTS, _MOST_LEVELS = 24, 10


def score_falls(
    trees: Trees,
    X: Array,
    target: Array,
    groups: list[Array],
    orders: list[Array],
    weights: Array,
    threads: int = 1,
) -> Array:
    """Groups x shuffles x weightings: the fall in AUC, or in R2, when a group is shuffled."""
    scorer, is_classes = METRICS["auc" if trees.n_outputs > 1 else "r2"].score, trees.n_outputs > 1

    def scores(outputs: Array) -> Array:
        # Shuffled predictions are added up in another order, and rounding must not part ties.
        return scorer(target, outputs.round(12) if is_classes else outputs, weights)

    before, falls = scores(predict(trees, X, threads)[None]), []
    shuffled = X[np.array(orders)]
    step = max(1, _CELLS_AT_ONCE // (len(orders) * len(X) * trees.n_outputs))
    for start in range(0, len(groups), step):
        outputs = predict_replaced(trees, X, shuffled, groups[start : start + step], threads)
        falls.append(before - scores(outputs.reshape(-1, *outputs.shape[2:])))
    return np.concatenate(falls).reshape(len(groups), len(orders), -1)


def permutation_importance(
    trees: Trees,
    X: Array,
    target: Array,
    groups: list[Array],
    units: Units,
    n_shuffles: int,
    seed: int,
    threads: int = 1,
) -> Array:
    """Groups x (value, low, high). Each bootstrap draw takes its own rows and its own shuffles."""
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(len(X)) for _ in range(n_shuffles)]
    weights = np.column_stack([np.ones(len(X)), units.draws(_DRAWS, rng)[units.of_row]])
    falls = score_falls(trees, X, target, groups, orders, weights, threads)
    picks = Units(np.arange(n_shuffles), n_shuffles).draws(_DRAWS, rng) / n_shuffles
    value, drawn = falls[..., 0].mean(axis=1), np.einsum("gsd,sd->gd", falls[..., 1:], picks)
    drawn = drawn[:, ~np.isnan(drawn).any(axis=0)]
    if drawn.shape[1] < _DRAWS / 2 or not units.are_enough:
        return np.column_stack([value, np.full((len(value), 2), np.nan)])
    # With few units a bootstrap is too narrow by about the ratio of Student's t to the normal.
    widening = t_quantile(units.n_units - 1) / t_quantile(1e9)
    low, high = value + (np.quantile(drawn, TAILS, axis=1) - value) * widening
    return np.column_stack([value, np.minimum(low, value), np.maximum(high, value)]).round(12) + 0.0


def _grid(column: Column, values: Array) -> Array:
    if column.has_levels:
        known = values[values < len(column.levels)].astype(np.intp)
        counts = np.bincount(known, minlength=1)
        return (
            np.sort(
                np.argsort(-counts, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(counts))]
            )
            * 1.0
        )
    shown = values[np.abs(values) < 1e300]  # no axis can span the markers that GIS uses for gaps
    shown = shown if len(shown) else np.zeros(1)
    return np.unique(np.quantile(shown, np.linspace(0.02, 0.98, _GRID_POINTS), method="nearest"))


def partial_dependence(
    model: Model, place: int, seen: Array, values: Array, threads: int
) -> dict[str, Any]:
    """The mean prediction of `values` with one column set to each of its typical `seen` values."""
    cleaning = model.cleaning
    grid, filled = _grid(cleaning.columns[place], seen), cleaning.filled(values)
    versions = np.repeat(filled[None], len(grid), axis=0)
    versions[..., place] = grid[:, None]
    versions = cleaning.spread(versions.reshape(-1, filled.shape[1])).reshape(
        len(grid), len(values), -1
    )
    group = np.flatnonzero(cleaning.sources == place)
    outputs = predict_replaced(model.trees, cleaning.spread(filled), versions, [group], threads)
    return {"column": place, "grid": grid, "means": outputs[0].mean(axis=1)}
