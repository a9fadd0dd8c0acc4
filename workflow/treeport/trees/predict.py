"""Sums the leaves' values for every kind of tree model, in the way that suits it."""

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.sweep import sweep_cost, swept_sums
from treeport.trees.sweep_plan import Plan, plan_sweep
from treeport.trees.walk import walked_sums

# A plan takes about as long as it takes one row to walk down this many trees.
_WALKS_PER_PLAN, _WALKS_PER_NODE = 10_000, 3
_LEAST_ROWS = 3  # fewer never repay a sweep


class Predictor:
    """Predicts with one model. It plans a sweep once its rows so far would have repaid that."""

    def __init__(self, trees: Trees) -> None:
        self.trees = trees
        self._plan: Plan | None = None
        self._walks_left: float = _WALKS_PER_PLAN + _WALKS_PER_NODE * len(trees.nodes)

    def plan_for(self, n_rows: int, n_columns: int) -> Plan | None:
        """None if these rows are better walked."""
        if n_rows < _LEAST_ROWS:
            return None
        n_walks = n_rows * self.trees.n_trees
        self._walks_left -= n_walks
        if self._walks_left < 0:
            self._plan, self._walks_left = plan_sweep(self.trees, n_columns), np.inf
        return self._plan if self._plan and sweep_cost(self._plan, n_rows) < n_walks else None

    def predict(self, X: Array, threads: int = 1, divisor: int = 0) -> Array:
        """Rows x outputs: the trees' sum, always added in order, over `divisor` or their number."""
        if plan := self.plan_for(*X.shape):
            sums = swept_sums(plan, X, self.trees.n_outputs, threads)
        else:
            sums = walked_sums(self.trees, X, threads)
        if divisor != 1:
            sums /= divisor or self.trees.n_trees
        return sums


def predict(trees: Trees, X: Array, threads: int = 1, divisor: int = 0) -> Array:
    """For trees that predict only once."""
    return Predictor(trees).predict(X, threads, divisor)
