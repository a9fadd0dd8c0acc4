"""Random forests, for classes and for numbers."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from treeport.estimators.base import BaseTrees, Classifier, Regressor
from treeport.models.trainer import TrainingSet
from treeport.scores.decision import decide
from treeport.scores.metrics import score_once
from treeport.trees.compiled import Array
from treeport.trees.predict import find_leaves


class BaseForest(BaseTrees):
    _kind = "forest"
    oob_score: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees. A row's weight sets its expected part in each bootstrap sample."""
        training = self._start_fit(X, y, sample_weight)
        self._ensemble = self._trainer.fit(training, self._threads).ensemble
        for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
            self.__dict__.pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(training)
        return self

    def _score_out_of_bag(self, training: TrainingSet) -> None:
        by_row = self._trainer.out_of_bag(training, self._ensemble, self._threads)
        assert by_row is not None, "`oob_score` needs `bootstrap`"
        scored, classes = ~np.isnan(by_row[:, 0]) & (training.weights > 0), self._labels
        target, outputs = training.target[scored], by_row[scored]
        name = "oob_prediction_" if classes is None else "oob_decision_function_"
        setattr(self, name, self._shaped(by_row))
        if n_left_out := np.count_nonzero(training.weights) - len(target):
            message = f"Every tree drew {n_left_out} of the rows; oob_score_ leaves those out."
            warnings.warn(message, stacklevel=3)
        if not len(target):
            self.oob_score_ = np.nan
        elif not callable(self.oob_score):
            self.oob_score_ = score_once("r2" if classes is None else "accuracy", target, outputs)
        elif classes is None:
            self.oob_score_ = self.oob_score(target, outputs[:, 0])
        else:
            self.oob_score_ = self.oob_score(classes[target.astype(int)], classes[decide(outputs)])

    def apply(self, X: Any) -> Array:
        """Rows x trees: the leaf that each row reaches."""
        check_is_fitted(self)
        return find_leaves(self.trees_, self._matrix(X), self._threads).T.astype(np.intp)

    def decision_path(self, X: Any) -> tuple[sparse.csr_array, Array]:
        """Rows x the nodes of all trees, and the column at which each tree starts."""
        leaves = self.apply(X).T
        paths = list(map(self._paths, self.trees_.each(), leaves))
        return sparse.hstack(paths, format="csr"), self.trees_.starts[:, 0].copy()


class ForestClassifier(Classifier, BaseForest):
    """A random forest for classes. X may hold text, categories and missing values as they are.

    The result depends on `random_state` but never on `n_jobs`. docs/config.md describes every
    parameter.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str | None = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: float | str | None = "sqrt",
        ccp_alpha: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        category_guard: int | None = 20,
        categorical_features: Any = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class ForestRegressor(Regressor, BaseForest):
    """A random forest for numbers, with the parameters of ForestClassifier and TreeRegressor."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str | None = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        min_error_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: float | str | None = 1.0,
        ccp_alpha: float = 0.0,
        category_guard: int | None = 20,
        categorical_features: Any = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: Any = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
