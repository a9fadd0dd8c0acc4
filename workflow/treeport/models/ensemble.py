"""Trees, and the way in which they add up to a model's outputs."""

from collections.abc import Sequence
from typing import NamedTuple

from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import predict
from treeport.trees.replaced_columns import predict_replaced
from treeport.trees.shap import expected_value, shap_values


class Ensemble(NamedTuple):
    trees: Trees
    link: str = "mean"  # or "sum"

    @property
    def n_outputs(self) -> int:
        return self.trees.n_outputs

    @property
    def _divisor(self) -> int:
        return self.trees.n_trees if self.link == "mean" else 1

    def outputs(self, X: Array, threads: int = 1) -> Array:
        """Rows x outputs: each class's probability, or the number."""
        return predict(self.trees, X, threads, self._divisor)

    def outputs_replaced(
        self, X: Array, versions: Array, groups: Sequence[Array], threads: int = 1
    ) -> Array:
        """Groups x versions x rows x outputs, with one group of columns taken from one version."""
        return predict_replaced(self.trees, X, versions, groups, threads, self._divisor)

    def shap_values(self, X: Array, threads: int = 1) -> Array:
        """Rows x columns x outputs. With `expected_value`, they add up to a row's outputs."""
        return shap_values(self.trees, X, threads, self._divisor)

    def expected_value(self) -> Array:
        return expected_value(self.trees) * (self.trees.n_trees / self._divisor)
