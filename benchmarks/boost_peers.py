"""Each library's booster: the same rounds, leaves, rate, bins, least rows a leaf and threads.

Each takes its input in the form that is quickest for it, and that form is made off the clock.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble

import treeport
from benchmarks.peers import THREADS, installed
from benchmarks.tables import Table

ROUNDS, LEAVES, RATE, BINS, LEAF_ROWS = 100, 31, 0.1, 255, 20
_THREADED_ROWS = 100  # for fewer, the peers' threads cost more than they save


def _are_categories(X: Any) -> list[bool]:
    if not isinstance(X, pd.DataFrame):
        return [False] * X.shape[1]
    return [dtype == "category" for dtype in X.dtypes]


def _as_matrix(X: Any, dtype: type) -> Any:
    if isinstance(X, pd.DataFrame):
        X = np.column_stack(
            [
                one.cat.codes.where(one.notna()) if one.dtype == "category" else one
                for _, one in X.items()
            ]
        )
    return np.ascontiguousarray(X, dtype)


class Ours:
    def __init__(self, table: Table) -> None:
        kind = treeport.BoostClassifier if table.has_classes else treeport.BoostRegressor
        self.has_classes = table.has_classes
        self.model = kind(
            ROUNDS,
            learning_rate=RATE,
            max_leaf_nodes=LEAVES,
            max_bins=BINS,
            min_samples_leaf=LEAF_ROWS,
            n_jobs=THREADS,
            random_state=0,
        )

    def form(self, X: Any) -> Any:
        return X

    def fit(self, X: Any, y: Any) -> None:
        self.model.fit(X, y)

    def predict(self, X: Any) -> Any:
        """The probabilities, or the numbers."""
        return self.model.predict_proba(X) if self.has_classes else self.model.predict(X)

    def shap_values(self, X: Any) -> Any:
        return self.model.shap_values(X)


class ScikitLearn:
    def __init__(self, table: Table) -> None:
        kind = (
            ensemble.HistGradientBoostingClassifier
            if table.has_classes
            else ensemble.HistGradientBoostingRegressor
        )
        self.has_classes, categories = table.has_classes, _are_categories(table.X)
        self.model = kind(
            max_iter=ROUNDS,
            learning_rate=RATE,
            max_leaf_nodes=LEAVES,
            max_bins=BINS,
            min_samples_leaf=LEAF_ROWS,
            categorical_features=categories if any(categories) else None,
            early_stopping=False,
            random_state=0,
        )

    def form(self, X: Any) -> Any:
        return _as_matrix(X, np.float64)

    fit, predict = Ours.fit, Ours.predict


class LightGbm:
    """Through its own interface, which checks less than its scikit-learn classes do."""

    def __init__(self, table: Table) -> None:
        self.categories = np.flatnonzero(_are_categories(table.X)).tolist()
        self.params: dict[str, Any] = {
            "objective": "binary" if table.has_classes else "regression",
            "learning_rate": RATE,
            "num_leaves": LEAVES,
            "max_bin": BINS,
            "min_data_in_leaf": LEAF_ROWS,
            "num_threads": THREADS,
            "verbose": -1,
        }
        if table.has_classes and table.y.max() > 1:
            self.params |= {"objective": "multiclass", "num_class": table.y.max() + 1}

    def form(self, X: Any) -> Any:
        return _as_matrix(X, np.float32)

    def fit(self, X: Any, y: Any) -> None:
        import lightgbm

        data = lightgbm.Dataset(X, y, categorical_feature=self.categories)
        self.model = lightgbm.train(self.params, data, ROUNDS)

    def predict(self, X: Any) -> Any:
        return self.model.predict(X, num_threads=THREADS if len(X) >= _THREADED_ROWS else 1)

    def shap_values(self, X: Any) -> Any:
        return self.model.predict(X, pred_contrib=True, num_threads=THREADS)


class XgBoost:
    """It bounds a leaf's sum of hessians, not its rows, and so keeps its default for classes."""

    def __init__(self, table: Table) -> None:
        types = ["c" if is_category else "q" for is_category in _are_categories(table.X)]
        self.columns = {"feature_types": types, "enable_categorical": "c" in types}
        self.params: dict[str, Any] = {
            "objective": "binary:logistic" if table.has_classes else "reg:squarederror",
            "learning_rate": RATE,
            "grow_policy": "lossguide",
            "max_leaves": LEAVES,
            "max_depth": 0,
            "max_bin": BINS,
            "min_child_weight": 1 if table.has_classes else LEAF_ROWS,
            "nthread": THREADS,
        }
        if table.has_classes and table.y.max() > 1:
            self.params |= {"objective": "multi:softprob", "num_class": table.y.max() + 1}

    def form(self, X: Any) -> Any:
        return _as_matrix(X, np.float32)

    def fit(self, X: Any, y: Any) -> None:
        import xgboost

        data = xgboost.QuantileDMatrix(X, y, max_bin=BINS, nthread=THREADS, **self.columns)
        self.model = xgboost.train(self.params, data, ROUNDS)

    def predict(self, X: Any) -> Any:
        return self.model.inplace_predict(X, validate_features=False)

    def shap_values(self, X: Any) -> Any:
        import xgboost

        data = xgboost.DMatrix(X, nthread=THREADS, **self.columns)
        return self.model.predict(data, pred_contribs=True, validate_features=False)


BOOSTERS: dict[str, Any] = {"treeport": Ours, "scikit-learn": ScikitLearn}
BOOSTERS |= {"LightGBM": LightGbm} if installed("lightgbm") else {}
BOOSTERS |= {"XGBoost": XgBoost} if installed("xgboost") else {}
