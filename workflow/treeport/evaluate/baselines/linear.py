"""The linear baseline: scikit-learn's regularised model for the task and the loss."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor

from treeport.evaluate.baselines.design_matrix import DesignMatrix
from treeport.scores.metrics import best_constant, unit_of
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array

PENALTIES = (300.0, 30.0, 3.0, 0.3, 0.03)  # on the squared coefficients, against the rows' sum
_MOST_NEWTON_COEFFICIENTS = 60  # with more, each of its few steps costs more than all of L-BFGS's
_REWEIGHTINGS = 12
_TITLES = {
    "rmse": "ridge regression",
    "mae": "median regression",
    "pinball": "quantile regression",
    "poisson_deviance": "Poisson regression",
    "gamma_deviance": "gamma regression",
    "tweedie_deviance": "Tweedie regression",
}


def title_of(n_classes: int, scoring: Scoring) -> str:
    return "logistic regression" if n_classes else _TITLES[scoring.loss]


class LinearProblem:
    """Rows to learn from and rows to predict, prepared once for every penalty."""

    def __init__(
        self,
        X: Array,
        n_levels: Array,
        target: Array,
        weights: Array,
        held_out: Array,
        n_classes: int,
        scoring: Scoring,
    ) -> None:
        design = DesignMatrix(X, n_levels)
        self._X, self._held_out = design.of(X), design.of(held_out)
        self._target, self._weights = target, weights / weights.mean()
        self._n_classes, self._scoring = n_classes, scoring

    def _solver(self, n_outputs: int = 1) -> dict[str, Any]:
        is_small = self._X.shape[1] * n_outputs <= _MOST_NEWTON_COEFFICIENTS
        return {"solver": "newton-cholesky" if is_small else "lbfgs", "tol": 3e-4}

    def _probabilities(self, penalty: float) -> Array:
        labels = self._target.astype(np.intp)
        seen, outputs = np.unique(labels), np.zeros((self._held_out.shape[0], self._n_classes))
        if len(seen) == 1:
            outputs[:, seen] = 1
            return outputs
        solver = self._solver(1 if len(seen) == 2 else len(seen))
        model = LogisticRegression(C=1 / penalty, **solver).fit(self._X, labels, self._weights)
        outputs[:, seen] = model.predict_proba(self._held_out)
        return outputs

    def _by_log_link(self, power: float, penalty: float) -> Array:
        mean = best_constant(self._target, self._weights, None)
        alpha = penalty / len(self._target)
        model = TweedieRegressor(power=power, link="log", alpha=alpha, **self._solver())
        model.fit(self._X, self._target / mean, self._weights)
        return model.predict(self._held_out) * mean

    def _by_ridge(self, level: float | None, penalty: float) -> Array:
        unit, model = unit_of(self._target), Ridge(penalty)
        target, weights = self._target / unit, self._weights
        model.fit(self._X, target, weights)
        if level is None:
            return model.predict(self._held_out) * unit
        # Hunter and Lange's reweighted least squares. The exact linear program takes far longer.
        for _ in range(_REWEIGHTINGS):
            residuals = target - model.predict(self._X)
            sizes = np.abs(residuals - best_constant(residuals, weights, level))
            typical = np.median(sizes) or sizes.mean() or 1.0
            sizes = np.maximum(sizes, typical / 10)
            model.fit(self._X, target + (2 * level - 1) * sizes, weights * typical / sizes)
        shift = best_constant(target - model.predict(self._X), weights, level)
        return (model.predict(self._held_out) + shift) * unit

    def _numbers(self, penalty: float) -> Array:
        if not np.ptp(self._target):
            return np.full(self._held_out.shape[0], self._target[0])
        if power := self._scoring.deviance_power(self._scoring.loss):
            return self._by_log_link(power, penalty)
        return self._by_ridge(self._scoring.level, penalty)

    def outputs(self, penalty: float) -> Array:
        """The held-out rows x outputs."""
        with warnings.catch_warnings():
            # A fit that stops early is still a fair baseline, and is scored as it is.
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            if self._n_classes:
                return self._probabilities(penalty)
            return self._numbers(penalty)[:, None]
