"""An ensemble: trees, and the link by which they add up to a model's outputs."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import Predictor
from treeport.trees.replaced_columns import predict_replaced
from treeport.trees.shap import expected_value, shap_values
from treeport.trees.summary import impurity_importance

_AGAINST_EACH_CLASS = np.array([1.0, -1.0])


def _logistic(raw: Array) -> Array:
    return np.reciprocal(np.exp(np.minimum(raw * _AGAINST_EACH_CLASS, 700.0)) + 1.0)


def _softmax(raw: Array) -> Array:
    powers = np.exp(raw - raw.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


class InverseLink(NamedTuple):
    outputs: Callable[[Array], Array]  # from the raw scores, which are the trees' sum or mean
    scale: str = ""  # what a raw score is of the output, if it is not the output itself


LINKS = {
    "mean": InverseLink(lambda raw: raw),
    "sum": InverseLink(lambda raw: raw),
    "exp": InverseLink(np.exp, "log"),
    "logistic": InverseLink(_logistic, "log-odds"),  # one raw score serves both classes
    "softmax": InverseLink(_softmax, "log score"),
}


class _Fields(NamedTuple):
    trees: Trees
    link: str = "mean"
    # Of a scorecard, for each of the trees' values: the mean target of the leaf's training rows, or
    # their proportion of the tree's class. With two classes, that is the second.
    observed: Array | None = None


class Ensemble(_Fields):
    """Unlike a plain named tuple, it can keep its predictor from one call to the next."""

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.trees)

    def __getstate__(self) -> None:
        """The predictor is left out of pickles and copies."""

    @property
    def n_outputs(self) -> int:
        return 2 if self.link == "logistic" else self.trees.n_outputs

    @property
    def scale(self) -> str:
        return LINKS[self.link].scale

    @property
    def _divisor(self) -> int:
        return self.trees.n_trees if self.link == "mean" else 1

    def raw_scores(self, X: Array, threads: int = 1) -> Array:
        return self._predictor.predict(X, threads, self._divisor)

    def outputs(self, X: Array, threads: int = 1) -> Array:
        """Rows x outputs: each class's probability, or the number."""
        return LINKS[self.link].outputs(self.raw_scores(X, threads))

    def outputs_replaced(
        self, X: Array, versions: Array, groups: Sequence[Array], threads: int = 1
    ) -> Array:
        """Groups x versions x rows x outputs, with one group of columns taken from one version."""
        raw = predict_replaced(self._predictor, X, versions, groups, threads, self._divisor)
        return LINKS[self.link].outputs(raw)

    def impurity_importance(self, n_columns: int, entropy: bool) -> Array:
        """Each column's part of the gain. Averaged trees count alike, and summed trees by gain."""
        return impurity_importance(self.trees, n_columns, entropy, alike=self.link == "mean")

    def _for_each_output(self, raw: Array) -> Array:
        return np.concatenate([-raw, raw], axis=-1) if self.link == "logistic" else raw

    def shap_values(self, X: Array, threads: int = 1) -> Array:
        """Rows x columns x outputs. With `expected_value`, they add up to the raw scores."""
        return self._for_each_output(shap_values(self.trees, X, threads, self._divisor))

    def expected_value(self) -> Array:
        n_counted = self.trees.n_trees / self._divisor
        return self._for_each_output(expected_value(self.trees) * n_counted)
