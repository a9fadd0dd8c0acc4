"""Permutation importance for a fitted estimator, from Python."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from treeport.dataset.splitter import Splitter
from treeport.errors import InputError
from treeport.estimators.base import BaseTrees
from treeport.evaluate.uncertainty.resampling import Units
from treeport.explain import importance


def permutation_importance(
    estimator: BaseTrees,
    X: Any,
    y: Any,
    *,
    n_repeats: int = 10,
    groups: Any = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """The fall in AUC, or R2, when each column of held-out rows is shuffled, with a 95% interval.

    With `groups`, the interval resamples whole groups of rows.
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
