"""Partial dependence: the mean prediction as one column varies."""

import numpy as np
from msgspec import Struct

from treeport.models.model import Model
from treeport.table.columns import Column
from treeport.trees.compiled import Array

_GRID_POINTS, _MOST_LEVELS = 24, 10


class Dependence(Struct):
    column: Column
    grid: Array
    means: Array  # grid x outputs


def _grid(column: Column, values: Array) -> Array:
    if column.has_levels:
        counts = np.bincount(values[values < len(column.levels)].astype(np.intp), minlength=1)
        commonest = np.argsort(-counts, kind="stable")
        return np.sort(commonest[: min(_MOST_LEVELS, np.count_nonzero(counts))]).astype(float)
    shown = values[np.abs(values) < 1e300]  # no axis can span the markers of missing GIS values
    shown = shown if len(shown) else np.zeros(1)
    return np.unique(np.quantile(shown, np.linspace(0.02, 0.98, _GRID_POINTS), method="nearest"))


def partial_dependence(
    model: Model, place: int, seen: Array, values: Array, threads: int, weights: Array | None = None
) -> Dependence:
    """The mean prediction of `values` with one column set to each of its typical `seen` values."""
    cleaning = model.cleaning
    grid, edited = _grid(cleaning.columns[place], seen), cleaning.edited(values)
    versions = np.repeat(edited[None], len(grid), axis=0)
    versions[..., place] = grid[:, None]
    spread = cleaning.spread(versions.reshape(-1, edited.shape[1]))
    versions, group = spread.reshape(len(grid), len(values), -1), cleaning.sources == place
    X = cleaning.spread(edited)
    outputs = model.ensemble.outputs_replaced(X, versions, [np.flatnonzero(group)], threads)
    means = np.average(model.calibrate(outputs[0]), 1, weights)
    return Dependence(cleaning.columns[place], grid, means)
