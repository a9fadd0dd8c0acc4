"""Single trees: CART, ID3 and C4.5, for classes and for numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec import structs
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from treeport.errors import InputError
from treeport.estimators.base import BaseTrees, Classifier, Regressor
from treeport.estimators.docstrings import documented
from treeport.explain.split_table import split_table
from treeport.models.exact.growing import sampler_for
from treeport.models.exact.pruning import PruningPath, fit_trees
from treeport.models.exact.trainer import ExactTrainer
from treeport.models.kinds import KINDS, Kind
from treeport.trees.compiled import Array
from treeport.trees.prune import ROUNDING
from treeport.trees.summary import summarise
from treeport.trees.walk import find_leaves


class BaseTree(BaseTrees):
    """What both single trees have.

    Attributes
    ----------
    ccp_alpha_ : float
        The alpha that `cost_complexity` pruning chose, and otherwise `ccp_alpha`.
    pruning_curve_ : dict or None
        After any pruning, the errors by number of leaves.
    """

    _kind = "cart"  # `algorithm` then sets which
    _trainer: ExactTrainer

    @documented
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Grow the tree, and prune it.

        Parameters
        ----------
        X_val : data frame or array
            The rows on which `pre` and `post` pruning judge a split. Without them, a random
            `validation_fraction` of X is set aside.
        y_val : array-like
            Their classes or numbers.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(pruning="post")
        >>> tree.fit(X[::2], y[::2], X_val=X[1::2], y_val=y[1::2]).get_n_leaves()
        4
        """
        training = self._start_fit(X, y, sample_weight)
        settings, validation = self._trainer.settings, None
        if X_val is not None or y_val is not None:
            if X_val is None or y_val is None or settings.pruning not in ("pre", "post"):
                raise InputError("X_val and y_val go together, and with pruning 'pre' or 'post'.")
            validation = self._rows(X_val, y_val, None)
        self._ensemble, curve, *_ = fit_trees(settings, training, 1, validation)
        self.pruning_curve_ = structs.asdict(curve) if curve else None
        self.ccp_alpha_ = (curve and curve.chosen_alpha) or settings.ccp_alpha
        return self

    @property
    def _fitted_kind(self) -> Kind:
        return KINDS[self._trainer.settings.algorithm]

    @documented
    def get_n_leaves(self) -> int:
        """Count the leaves.

        Returns
        -------
        int
            The number of leaves.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.get_n_leaves()
        3
        """
        check_is_fitted(self)
        return self.trees_.n_leaves

    @documented
    def get_depth(self) -> int:
        """Measure the tree's depth.

        Returns
        -------
        int
            The most splits between the root and a leaf.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.get_depth()
        2
        """
        check_is_fitted(self)
        return int(summarise(self.trees_).depth.max())

    @documented
    def apply(self, X: Any) -> Array:
        """Find the leaf that each row reaches.

        Returns
        -------
        ndarray
            Node numbers. The root is 0, and a node's children are numbered consecutively.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.apply(X[::50])
        array([1, 3, 4])
        """
        check_is_fitted(self)
        return find_leaves(self.trees_, self._matrix(X))[0].astype(np.intp)

    @documented
    def decision_path(self, X: Any) -> sparse.csr_array:
        """Find the nodes that each row passes through.

        Returns
        -------
        scipy.sparse.csr_array
            Rows x nodes, with a 1 for each node on the row's path.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.decision_path(X[50:51]).toarray()
        array([[1, 0, 1, 1, 0]])
        """
        leaves = self.apply(X)
        return self._paths(self.trees_, leaves)

    @documented
    def split_table(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> pd.DataFrame:
        """Show what each column would gain at a node, on the rows of X that reach it.

        Parameters
        ----------
        node : int
            The node, as `apply` and `decision_path` number it. The root is 0.

        Returns
        -------
        DataFrame
            A row for each column, with its best split and that split's scores.

        Examples
        --------
        {iris}
        >>> tree = treeport.TreeClassifier(max_depth=2).fit(X, y)
        >>> tree.split_table(X, y)[["column", "chosen", "threshold"]]
                      column  chosen  threshold
        0  sepal length (cm)   False       5.45
        1   sepal width (cm)   False       3.35
        2  petal length (cm)    True       2.45
        3   petal width (cm)   False       0.80
        """
        check_is_fitted(self)
        if not 0 <= node < len(self.trees_.nodes):
            raise InputError(f"There is no node {node}: the last is {len(self.trees_.nodes) - 1}.")
        training = self._training(X, y, sample_weight, reset=False)
        return split_table(self._trainer, training, self.trees_, node, self._names())

    @documented
    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Find the values of `ccp_alpha` at which the unpruned tree shrinks.

        Returns
        -------
        Bunch
            The `ccp_alphas`, and the `impurities` of the leaves at each.

        Examples
        --------
        {iris}
        >>> path = treeport.TreeClassifier(max_depth=2).cost_complexity_pruning_path(X, y)
        >>> path.ccp_alphas.round(2)
        array([0.  , 0.26, 0.33])
        """
        probe = clone(self).set_params(ccp_alpha=0.0, pruning=None)
        training = probe._start_fit(X, y, sample_weight)
        settings = probe._trainer.settings
        path = PruningPath(settings, training)
        alphas, root = path.alphas(), path.summary.values_at(0)
        if not training.n_classes:
            weights = sampler_for(settings, training).weights
            impurity = np.average(np.square(training.target - root), weights=weights)
        elif settings.uses_entropy(len(root)):
            impurity = -(root[root > 0] * np.log2(root[root > 0])).sum()
        else:
            impurity = 1 - np.square(root).sum()
        order = np.argsort(path.collapse)
        lost = np.cumsum(path.gain[order])
        fallen = np.searchsorted(path.collapse[order], alphas * (1 + ROUNDING), "right")
        remaining = (lost[-1] - lost[fallen - 1]) / path.summary.weight[0]
        return Bunch(ccp_alphas=alphas, impurities=np.maximum(impurity - remaining, 0.0))


@documented
class TreeClassifier(Classifier, BaseTree):
    """A decision tree for classes: CART, ID3 or C4.5.

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    >>> import pandas as pd
    >>> import treeport
    >>> X = pd.DataFrame({"sky": ["sun", "rain", "sun", "fog"], "wind": [3, 9, None, 2]})
    >>> model = treeport.TreeClassifier(algorithm="id3").fit(X, ["go", "stay", "go", "stay"])
    >>> model.predict(pd.DataFrame({"sky": ["sun"], "wind": [5]})).tolist()
    ['go']
    """

    def __init__(
        self,
        *,
        algorithm: str = "cart",
        criterion: str | None = None,
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: float | str | None = None,
        ccp_alpha: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        category_guard: int | None = 20,
        categorical_features: Any = None,
        pruning: str | None = None,
        validation_fraction: float = 0.25,
        pruning_folds: int = 10,
        one_standard_error: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


@documented
class TreeRegressor(Regressor, BaseTree):
    """A decision tree for numbers: least squared error, with the mean in each leaf.

    X may hold text, categories, dates and missing values, with no encoding.

    Examples
    --------
    {diabetes}
    >>> model = treeport.TreeRegressor(min_samples_leaf=30)
    >>> round(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]), 1)
    0.3
    """

    def __init__(
        self,
        *,
        algorithm: str = "cart",
        criterion: str | None = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        min_impurity_decrease: float = 0.0,
        min_error_decrease: float = 0.0,
        max_leaf_nodes: int | None = None,
        max_features: float | str | None = None,
        ccp_alpha: float = 0.0,
        category_guard: int | None = 20,
        categorical_features: Any = None,
        pruning: str | None = None,
        validation_fraction: float = 0.25,
        pruning_folds: int = 10,
        one_standard_error: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
