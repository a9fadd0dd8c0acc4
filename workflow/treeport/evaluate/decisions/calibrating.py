"""Chooses a calibration from out-of-fold predictions."""

import math

import numpy as np
from msgspec import structs
from scipy import optimize

from treeport.evaluate.folds.out_of_fold import OutputTraits, PooledFolds
from treeport.models.fitted.calibration import FLOORS, SLOPES, Calibration
from treeport.trees.compiled import Array

_MOST_CELLS = 1_000_000
# Together these bound the log-odds, so that no probability rounds to 0 or 1.
_MOST_REACH, _MOST_SHIFT = 18.0, 12.0
_LEAST_REACH = 0.25


def _factors(shifts: Array) -> list[float]:
    return np.exp(shifts - shifts.max()).tolist()


class _Curve:
    """Fits a calibration by log loss, in three parameters that can each be bounded alone.

    They are the log of the floor; the reach, which is the log-odds that a probability of 1 gets;
    and a shift of the classes' log factors, along `direction`.
    """

    def __init__(self, pool: PooledFolds, direction: Array) -> None:
        rows = slice(None, None, 1 + pool.outputs.size // _MOST_CELLS)
        self._outputs, self._direction = np.ascontiguousarray(pool.outputs[rows].T), direction
        self._weights = pool.weights[rows] / pool.weights[rows].sum()
        self._actual = (np.arange(len(direction))[:, None] == pool.target[rows]) * self._weights
        # Rows that were never wrong do not show that a model never is.
        self._most_reach = min(math.log(100 * pool.n_effective), _MOST_REACH)

    def _calibration(self, point: Array) -> Calibration:
        floor = float(np.clip(math.exp(point[0]), *FLOORS))
        slope = float(np.clip(point[1] / math.log1p(1 / floor), *SLOPES))
        return Calibration(_factors(point[2] * self._direction), floor, slope)

    def _loss_and_gradient(self, point: Array) -> tuple[float, Array]:
        floor, reach, shift = math.exp(point[0]), point[1], point[2]
        span, raised = math.log1p(1 / floor), self._outputs + floor
        logs, slope = np.log(raised), reach / span
        scores = slope * logs + shift * self._direction[:, None]
        powers = np.exp(scores)
        totals = powers.sum(axis=0)
        loss = (np.log(totals) * self._weights).sum() - (scores * self._actual).sum()
        excess = powers * (self._weights / totals) - self._actual
        by_slope = (excess * logs).sum()
        by_floor = slope * (floor * (excess / raised).sum() + by_slope / span / (1 + floor))
        by_shift = (excess.sum(axis=1) * self._direction).sum()
        return loss, np.array([by_floor, by_slope / span, by_shift])

    def best(self, most_shift: float) -> Calibration:
        bounds = [np.log(FLOORS), (_LEAST_REACH, self._most_reach), (-most_shift, most_shift)]
        optimum = optimize.minimize(
            self._loss_and_gradient,
            np.array([-4.0, 4.0, 0.0]),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-7},
        )
        return self._calibration(optimum.x)


def _log_likelihoods(pool: PooledFolds, calibration: Calibration) -> Array:
    actual = np.arange(len(pool.target)), pool.target.astype(np.intp)
    return np.log(calibration.apply(pool.outputs)[actual])


def _with_best_floor(pool: PooledFolds, calibration: Calibration) -> Calibration:
    def floored(log_floor: float) -> Calibration:
        return structs.replace(calibration, floor=math.exp(log_floor))

    rows = slice(None, None, 1 + pool.outputs.size // _MOST_CELLS)
    sample = PooledFolds(*(field[rows] for field in pool))
    optimum = optimize.minimize_scalar(
        lambda log_floor: -(_log_likelihoods(sample, floored(log_floor)) * sample.weights).sum(),
        bounds=np.log(FLOORS),
        options={"xatol": 0.05},
    )
    return floored(optimum.x)


def _is_clearly_better(
    pool: PooledFolds, new: Calibration, old: Calibration, n_fitted: int
) -> bool:
    """Whether `new` wins by a standard error of log loss, after a penalty for its parameters."""
    gain, error = pool.mean_and_error(_log_likelihoods(pool, new) - _log_likelihoods(pool, old))
    return gain - n_fitted / pool.n_effective > error


def choose_calibration(pool: PooledFolds | None, traits: OutputTraits, n_rows: int) -> Calibration:
    """Choose the calibration of trees that learned from `n_rows` rows."""
    undoing = -np.log(traits.class_weights)
    is_weighted = bool(np.ptp(undoing))
    chosen = Calibration(_factors(undoing), floor=max(0.5 / n_rows, FLOORS[0]))
    if pool is None or not np.ptp(pool.target):
        return chosen
    if traits.has_leaf_probabilities and (is_weighted or len(undoing) > 2):
        # A slope would reorder the rows, or leave the class weights not quite undone.
        floored = _with_best_floor(pool, chosen)
        return floored if _is_clearly_better(pool, floored, chosen, 1) else chosen
    if is_weighted:  # class weights move an ensemble less than a leaf, so how far is measured
        return _Curve(pool, undoing / np.ptp(undoing)).best(_MOST_SHIFT)
    curve = _Curve(pool, np.arange(len(undoing), dtype=float))
    # Without a shift, every row keeps its most probable class. So that is tried first.
    if _is_clearly_better(pool, level := curve.best(0.0), chosen, 2):
        chosen = level
    if len(undoing) == 2 and not traits.has_leaf_probabilities:  # a leaf keeps its commonest class
        n_fitted, shifted = 1 if chosen is level else 3, curve.best(_MOST_SHIFT)
        if _is_clearly_better(pool, shifted, chosen, n_fitted):
            chosen = shifted
    return chosen
