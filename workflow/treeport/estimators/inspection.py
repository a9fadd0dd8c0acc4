"""Permutation importance for a fitted estimator, from Python."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from treeport.dataset.splitter import Splitter
from treeport.errors import InputError
from treeport.estimators.base import BaseTrees
from treeport.estimators.docstrings import documented
from treeport.evaluate.uncertainty.resampling import Units
from treeport.explain import importance


@documented
def permutation_importance(
    estimator: BaseTrees,
    X: Any,
    y: Any,
    *,
    n_repeats: int = 10,
    groups: Any = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Measure the fall in AUC, or R², when each column of held-out rows is shuffled.

    Parameters
    ----------
    estimator : estimator
        A fitted treeport estimator. For a loaded model, use the function in `sklearn.inspection`.
    n_repeats : int
        How many times each column is shuffled.
    groups : array-like
        Each row's group. The interval then resamples whole groups.
    random_state : int
        The seed of the shuffles.

    Returns
    -------
    DataFrame
        A row for each column: the fall as `permutation`, and its 95% interval as
        `permutation_low` and `permutation_high`.

    Notes
    -----
    Unlike scikit-learn's function, it has no `scoring`, `sample_weight`, `max_samples` or
    `n_jobs`, and does not return each repeat.

    Examples
    --------
    {diabetes}
    >>> forest = treeport.ForestRegressor(random_state=0).fit(X[::2], y[::2])
    >>> falls = treeport.permutation_importance(forest, X[1::2], y[1::2])
    >>> sorted(falls["permutation"].nlargest(2).index)
    ['bmi', 's5']
    """
    if not isinstance(estimator, BaseTrees):
        raise InputError(
            f"This takes a treeport estimator, not a {type(estimator).__name__}. For a loaded "
            "model or any other, use `sklearn.inspection.permutation_importance`."
        )
    check_is_fitted(estimator)
    X, target, _ = estimator._rows(X, y, None)
    units = Units.of(Splitter(len(X), groups=None if groups is None else np.asarray(groups)))
    columns = list(np.arange(X.shape[1])[:, None])
    importances = importance.permutation_importance(
        estimator._ensemble, X, target, columns, units, n_repeats, random_state, estimator._threads
    )
    return pd.DataFrame(
        importances, estimator._names(), ["permutation", "permutation_low", "permutation_high"]
    )
