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
from treeport.explain.split_table import split_table
from treeport.models.exact.growing import sampler_for
from treeport.models.exact.pruning import PruningPath, fit_trees
from treeport.models.exact.trainer import ExactTrainer
from treeport.models.kinds import KINDS, Kind
from treeport.trees.compiled import Array
from treeport.trees.predict import find_leaves
from treeport.trees.prune import ROUNDING
from treeport.trees.summary import summarise


class BaseTree(BaseTrees):
    _kind = "cart"  # `algorithm` then sets which
    _trainer: ExactTrainer

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Grow and prune. `pre` and `post` prune on X_val and y_val, or else on a part of X."""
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

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.trees_.n_leaves

    def get_depth(self) -> int:
        check_is_fitted(self)
        return int(summarise(self.trees_).depth.max())

    def apply(self, X: Any) -> Array:
        """The leaf that each row reaches. The root is node 0."""
        check_is_fitted(self)
        return find_leaves(self.trees_, self._matrix(X))[0].astype(np.intp)

    def decision_path(self, X: Any) -> sparse.csr_array:
        """Rows x nodes, with a 1 where the row passes through the node."""
        leaves = self.apply(X)
        return self._paths(self.trees_, leaves)

    def split_table(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> pd.DataFrame:
        """What each column would gain at a node, on the rows of X that reach it."""
        check_is_fitted(self)
        if not 0 <= node < len(self.trees_.nodes):
            raise InputError(f"There is no node {node}: the last is {len(self.trees_.nodes) - 1}.")
        training = self._training(X, y, sample_weight, reset=False)
        return split_table(self._trainer, training, self.trees_, node, self._names())

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The alphas at which the unpruned tree shrinks, and its leaves' impurity at each."""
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


class TreeClassifier(Classifier, BaseTree):
    """A decision tree for classes. X may hold text, categories and missing values as they are.

    `algorithm` is "cart" (two-way splits), "id3" (a branch for each category, by information
    gain) or "c45" (the same, by gain ratio). `pruning` is None, "pre", "post" or
    "cost_complexity". docs/config.md describes every parameter.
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


class TreeRegressor(Regressor, BaseTree):
    """A decision tree for numbers: least squared error, with the mean in each leaf.

    `min_error_decrease` is the least fall in summed squared error that a split must bring.
    The other parameters are TreeClassifier's.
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
