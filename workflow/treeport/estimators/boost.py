"""Gradient-boosted trees, for classes and for numbers."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from msgspec import structs
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from treeport.estimators.base import BaseTrees, Classifier, Regressor
from treeport.trees.compiled import Array


class BaseBoost(BaseTrees):
    _kind = "boost"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Grow the trees. Rows of one of the `groups` stay together in the self-tuning's folds."""
        training = self._start_fit(X, y, sample_weight)
        if groups is not None:
            check_consistent_length(training.X, groups)
            splitter = training.splitter._replace(groups=np.asarray(groups))
            training = replace(training, splitter=splitter)
        fitted = self._trainer.fit(training, self._threads)
        self._ensemble = fitted.ensemble
        self.learning_curves_ = [structs.asdict(curve) for curve in fitted.learning]
        if fitted.warning:
            warnings.warn(fitted.warning, stacklevel=2)
        return self


class SummedClassifier(Classifier):
    def decision_function(self, X: Any) -> Array:
        """The log-odds of the second class, or each class's log score. SHAP values add up to it."""
        check_is_fitted(self)
        raw = self._ensemble.raw_scores(self._matrix(X), self._threads)
        return raw[:, 0] if raw.shape[1] == 1 else raw


class BoostClassifier(SummedClassifier, BaseBoost):
    """Boosted trees for classes. X may hold text, categories and missing values as they are.

    With `n_estimators=None` it tunes itself: it uses early stopping on folds of the training
    rows, and blends a few sets of hyperparameters. With a number it grows that many rounds on all
    rows, and "auto" then means scikit-learn's default. The result never depends on `n_jobs`.
    docs/config.md describes every parameter.
    """

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        loss: str = "log_loss",
        learning_rate: float | str = "auto",
        max_leaf_nodes: int | str | None = "auto",
        max_depth: int | str | None = "auto",
        min_samples_leaf: float | str = "auto",
        l2_regularization: float | str = "auto",
        max_features: float | str = "auto",
        subsample: float | str = "auto",
        max_bins: int | str = "auto",
        monotonic_cst: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class BoostRegressor(Regressor, BaseBoost):
    """Boosted trees for numbers, with the parameters of BoostClassifier.

    `loss` is "squared_error", "absolute_error", "poisson", "gamma", "tweedie" or "quantile".
    """

    def __init__(
        self,
        n_estimators: int | None = None,
        *,
        loss: str = "squared_error",
        quantile: float | None = None,
        power: float | None = None,
        learning_rate: float | str = "auto",
        max_leaf_nodes: int | str | None = "auto",
        max_depth: int | str | None = "auto",
        min_samples_leaf: float | str = "auto",
        l2_regularization: float | str = "auto",
        max_features: float | str = "auto",
        subsample: float | str = "auto",
        max_bins: int | str = "auto",
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
