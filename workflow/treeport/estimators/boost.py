"""Gradient-boosted trees, for classes and for numbers."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from msgspec import structs
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from treeport.estimators.base import BaseTrees, Classifier, Regressor
from treeport.estimators.docstrings import documented
from treeport.trees.compiled import Array


class BaseBoost(BaseTrees):
    """What boosted trees and scorecards have.

    Attributes
    ----------
    learning_curves_ : list of dict
        Each booster's loss by round. A scorecard has none.
    """

    _kind = "boost"

    @documented
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the model, tuning it on folds of these rows where its parameters leave that open.

        Parameters
        ----------
        groups : array-like
            Each row's group, such as its customer. A group's rows stay together in those folds.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        {iris}
        >>> model = treeport.BoostClassifier(random_state=0)
        >>> model.fit(X, y, groups=X.index // 3).predict(X[::50])
        array([0, 1, 2])
        """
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
    @documented
    def decision_function(self, X: Any) -> Array:
        """Compute the raw scores, which the SHAP values add up to.

        Returns
        -------
        ndarray
            With two classes, each row's log-odds of the second. With more, rows x classes.

        Examples
        --------
        {iris}
        >>> model = treeport.BoostClassifier(20, random_state=0).fit(X, y == 2)
        >>> model.decision_function(X[::50]) > 0
        array([False, False,  True])
        """
        check_is_fitted(self)
        raw = self._ensemble.raw_scores(self._matrix(X), self._threads)
        return raw[:, 0] if raw.shape[1] == 1 else raw


@documented
class BoostClassifier(SummedClassifier, BaseBoost):
    """Gradient-boosted trees for classes.

    With `n_estimators=None` it tunes itself: it stops early on folds of the training rows, and
    blends a few sets of hyperparameters (docs/boosting.md). With a number, it grows that many
    rounds on all rows.

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    {iris}
    >>> model = treeport.BoostClassifier(random_state=0).fit(X, y)
    >>> model.predict(X[::50])
    array([0, 1, 2])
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


@documented
class BoostRegressor(Regressor, BaseBoost):
    """Gradient-boosted trees for numbers, counts, amounts or quantiles.

    With `n_estimators=None` it tunes itself: it stops early on folds of the training rows, and
    blends a few sets of hyperparameters (docs/boosting.md). With a number, it grows that many
    rounds on all rows.

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    {diabetes}
    >>> model = treeport.BoostRegressor(30, loss="quantile", quantile=0.9).fit(X, y)
    >>> round(float((y <= model.predict(X)).mean()), 1)
    0.9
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
