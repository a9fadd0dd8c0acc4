"""Random forests, for classes and for numbers."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from treeport.estimators.base import BaseTrees, Classifier, Regressor
from treeport.estimators.docstrings import documented
from treeport.models.trainer import TrainingSet
from treeport.scores.decision import decide
from treeport.scores.metrics import score_once
from treeport.trees.compiled import Array
from treeport.trees.walk import find_leaves


class BaseForest(BaseTrees):
    """What both forests have.

    Attributes
    ----------
    oob_score_ : float
        With `oob_score`, the score of the out-of-bag predictions. A row that every tree drew is
        left out.
    """

    _kind = "forest"
    oob_score: Any

    @documented
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees. A row's weight sets its expected part in each bootstrap sample.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        {iris}
        >>> forest = treeport.ForestClassifier(random_state=0)
        >>> forest.fit(X, y, sample_weight=1 + (y == 2)).predict(X[::50])
        array([0, 1, 2])
        """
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

    @documented
    def apply(self, X: Any) -> Array:
        """Find the leaf that each row reaches in each tree.

        Returns
        -------
        ndarray
            Rows x trees, of node numbers. Each tree's root is 0.

        Examples
        --------
        {iris}
        >>> forest = treeport.ForestClassifier(10, max_depth=2, random_state=0).fit(X, y)
        >>> forest.apply(X).shape
        (150, 10)
        """
        check_is_fitted(self)
        return find_leaves(self.trees_, self._matrix(X), self._threads).T.astype(np.intp)

    @documented
    def decision_path(self, X: Any) -> tuple[sparse.csr_array, Array]:
        """Find the nodes that each row passes through in each tree.

        Returns
        -------
        paths : scipy.sparse.csr_array
            Rows x the nodes of all trees, with a 1 for each node on the row's path.
        starts : ndarray
            The column at which each tree starts, and then the number of columns.

        Examples
        --------
        {iris}
        >>> forest = treeport.ForestClassifier(10, max_depth=2, random_state=0).fit(X, y)
        >>> paths, starts = forest.decision_path(X)
        >>> paths.shape[0], len(starts)
        (150, 11)
        """
        leaves = self.apply(X).T
        paths = list(map(self._paths, self.trees_.each(), leaves))
        return sparse.hstack(paths, format="csr"), self.trees_.starts[:, 0].copy()


@documented
class ForestClassifier(Classifier, BaseForest):
    """A random forest for classes.

    X may hold text, categories, dates and missing values, with no encoding.

    Attributes
    ----------
    oob_decision_function_ : ndarray
        With `oob_score`, each training row's out-of-bag probabilities, or NaN if it has none.

    Examples
    --------
    {iris}
    >>> model = treeport.ForestClassifier(oob_score=True, random_state=0).fit(X, y)
    >>> round(model.oob_score_, 2)
    0.95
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


@documented
class ForestRegressor(Regressor, BaseForest):
    """A random forest for numbers.

    X may hold text, categories, dates and missing values, with no encoding.

    Attributes
    ----------
    oob_prediction_ : ndarray
        With `oob_score`, each training row's out-of-bag prediction, or NaN if it has none.

    Examples
    --------
    {diabetes}
    >>> model = treeport.ForestRegressor(min_samples_leaf=5, random_state=0)
    >>> round(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]), 1)
    0.4
    """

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
