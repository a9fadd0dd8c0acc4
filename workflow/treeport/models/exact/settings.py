"""The hyperparameters of trees and forests: their checks, and their values for the engine."""

import math
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treeport.errors import InputError
from treeport.models.class_weights import ClassWeight, in_class_order
from treeport.models.hyperparameters import as_rows, plain_value
from treeport.schema import check, check_parameter, parameters
from treeport.trees.compiled import Array
from treeport.trees.exact.workspace import GrowerParams
from treeport.trees.prune import ROUNDING

_NO_LIMIT = 2**62
_ALGORITHMS = {"enum": ["cart", "id3", "c45"]}


class ExactParams(NamedTuple):
    """The exact grower's hyperparameters. The defaults are a single tree's."""

    seed: int = 0
    algorithm: str = "cart"
    criterion: str | None = None
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    min_error_decrease: float = 0.0
    max_leaf_nodes: int | None = None
    max_features: tuple[str, Any] = ("proportion", 1.0)  # tagged, since 1 and 1.0 must not be equal
    ccp_alpha: float = 0.0
    class_weight: ClassWeight = None
    category_guard: int | None = 20
    pruning: str | None = None
    validation_fraction: float = 0.25
    pruning_folds: int = 10
    one_standard_error: bool = False
    n_estimators: int = 1
    bootstrap: bool = False
    oob_score: bool = False
    max_samples: tuple[str, Any] | None = None

    def updated(self, given: Mapping[str, Any], classes: Array | None) -> "ExactParams":
        """A copy with an estimator's hyperparameters. Others, such as `n_jobs`, are ignored."""
        fields = self._fields
        changes = {key: _read(key, value, classes) for key, value in given.items() if key in fields}
        return self._replace(**changes)

    def check(self) -> None:
        if self.oob_score and not self.bootstrap:
            raise InputError("`oob_score` needs `bootstrap`: without it no row is out of bag.")
        if self.max_samples and not self.bootstrap:
            raise InputError("`max_samples` needs `bootstrap`. Remove one of the two settings.")
        if self.pruning == "cost_complexity" and self.ccp_alpha:
            raise InputError("`cost_complexity` pruning chooses `ccp_alpha` itself. Remove one.")

    def uses_entropy(self, n_classes: int) -> bool:
        default = "gini" if self.algorithm == "cart" else "entropy"
        return n_classes > 0 and (self.criterion or default) != "gini"

    def depth_limit(self) -> int:
        return min(self.max_depth or _NO_LIMIT, _NO_LIMIT)

    def split_limit(self, n_rows: int) -> int:
        return max(2, as_rows(self.min_samples_split, n_rows))

    def gain_limit(self, weight: float) -> float:
        """The least gain of a split, lowered slightly so that rounding cannot fail an equal one."""
        return max(self.min_impurity_decrease * weight, self.min_error_decrease) * (1 - ROUNDING)

    def n_draws(self, weights: Array) -> int:
        if not self.bootstrap:
            return 0
        kind, amount = self.max_samples or ("proportion", 1.0)
        return int(amount if kind == "count" else max(1, amount * np.count_nonzero(weights)))

    def rules(self, n_rows: int, n_columns: int, n_classes: int, weight: float) -> GrowerParams:
        entropy = self.uses_entropy(n_classes)
        kind, amount = self.max_features
        by_rule = {"sqrt": math.sqrt(n_columns), "log2": math.log2(n_columns), "count": amount}
        n_tried = min(max(1, int(by_rule.get(kind) or amount * n_columns)), n_columns)
        leaf_rows = as_rows(self.min_samples_leaf, n_rows)
        leaf_weight = self.min_weight_fraction_leaf * weight * (1 - ROUNDING)
        return GrowerParams(
            entropy=entropy,
            many_way=self.algorithm != "cart",
            gain_ratio=self.algorithm == "c45",
            max_depth=self.depth_limit(),
            min_samples_split=max(self.split_limit(n_rows), 2 * leaf_rows),
            min_samples_leaf=leaf_rows,
            min_weight_leaf=max(leaf_weight, sys.float_info.min),
            min_gain=self.gain_limit(weight) * (math.log(2) if entropy else 1.0),
            max_features=n_tried,
            shuffle_columns=n_tried < n_columns or self.bootstrap,
            category_guard=self.category_guard or _NO_LIMIT,
        )


def _read(name: str, value: Any, classes: Array | None) -> Any:
    value = plain_value(value)
    if name == "oob_score":
        return bool(value)
    if name == "algorithm":
        check(value, _ALGORITHMS, name)
    elif isinstance(value, str | int | float | None):
        check_parameter(name, value)
    else:
        check(value, parameters()[name], name)
    if name == "criterion" and value and (value == "squared_error") != (classes is None):
        task = "regression" if classes is None else "classification"
        raise InputError(f"`criterion` cannot be {value!r} in {task}. Remove it for the default.")
    if name == "max_features" and not isinstance(value, int | float):
        return (value, 0) if value else ("proportion", 1.0)
    if name in ("max_features", "max_samples") and value is not None:
        return ("count" if isinstance(value, int) else "proportion", value)
    return in_class_order(value, classes) if name == "class_weight" else value
