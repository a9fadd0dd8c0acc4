"""A booster's hyperparameters, and their translation into the engine's terms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from treeport.errors import InputError
from treeport.models.hyperparameters import as_rows
from treeport.scores.losses import Loss
from treeport.table.text.names import find_column
from treeport.trees.boost.workspace import GrowerParams
from treeport.trees.compiled import Array

AUTO = "auto"
_NO_LIMIT = 2**30


class BoosterParams(NamedTuple):
    """One booster's hyperparameters. The defaults are scikit-learn's."""

    learning_rate: float = 0.1
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    min_samples_leaf: float = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0
    subsample: float = 1.0
    max_bins: int = 255
    # Only self-tuning sets these.
    tree_columns: float = 1.0
    n_thresholds: int = 0
    category_guard: int = 20
    category_caution: float = 1.0

    def rules(self, loss: Loss, n_rows: int, seed: int) -> GrowerParams:
        return GrowerParams(
            gradient=loss.gradient,
            loss_setting=float(loss.setting),
            learning_rate=float(self.learning_rate),
            max_leaves=min(self.max_leaf_nodes or _NO_LIMIT, _NO_LIMIT),
            max_depth=min(self.max_depth or _NO_LIMIT, _NO_LIMIT),
            min_rows=as_rows(self.min_samples_leaf, n_rows),
            l2=float(self.l2_regularization),
            node_columns=float(self.max_features),
            tree_columns=float(self.tree_columns),
            subsample=float(self.subsample),
            n_thresholds=self.n_thresholds,
            category_guard=self.category_guard,
            category_caution=self.category_caution,
            seed=seed,
        )


def directions(constraints: Any, names: Sequence[str], n_levels: Array) -> Array:
    """`monotonic_cst`, by name or by position, as -1, 0 or 1 for each column."""
    by_column = np.zeros(len(n_levels))
    if isinstance(constraints, dict):
        for key, direction in constraints.items():
            if not isinstance(key, int) or not 0 <= key < len(names) or str(key) in names:
                name = find_column(key, names, "`monotonic_cst` names the", "the model")
                by_column[names.index(name)] = direction
            else:
                by_column[int(key)] = direction
    elif constraints is not None:
        if len(constraints) != len(names):
            raise InputError(
                f"`monotonic_cst` has {len(constraints)} entries, but the model has {len(names)} "
                "columns. Give one for each, or name them: {Price: -1}."
            )
        by_column[: len(names)] = constraints
    for index in np.flatnonzero(by_column * n_levels).tolist():
        raise InputError(f"`monotonic_cst` needs numbers, but {names[index]!r} holds categories.")
    return by_column
