"""Small trees and forests, whose held-out predictions the checks on a table score."""

import sys
from collections.abc import Sequence

import numpy as np

from treeport.dataset.splitter import FoldRows
from treeport.trees.compiled import Array
from treeport.trees.encode import Encoded
from treeport.trees.exact.grower import Grower
from treeport.trees.exact.workspace import GrowerParams
from treeport.trees.predict import predict
from treeport.trees.sampling import Sampler

_SMALL_TREE = GrowerParams(
    entropy=False,
    many_way=False,
    gain_ratio=False,
    max_depth=8,
    min_samples_split=4,
    min_samples_leaf=2,
    min_weight_leaf=sys.float_info.min,
    min_gain=0.0,
    max_features=1,
    shuffle_columns=False,
    category_guard=20,
)
_FOREST_TREES = 24


def _held_out_outputs(
    data: Encoded, folds: Sequence[FoldRows], rules: GrowerParams, n_trees: int, threads: int
) -> Array:
    outputs = np.full((len(data.target), data.n_classes or 1), np.nan)
    for kept, held in folds:
        sampler = Sampler.of(np.ones(len(kept)), n_draws=len(kept) if n_trees > 1 else 0)
        trees = Grower(data.take(kept)).grow(sampler, rules, range(n_trees), threads)
        outputs[held] = predict(trees, data.X[held], threads)
    return outputs


def tree_outputs(data: Encoded, folds: Sequence[FoldRows], depth: int = 8) -> Array:
    """Each held-out row's prediction by a small tree on one column. NaN for the other rows."""
    return _held_out_outputs(data, folds, _SMALL_TREE._replace(max_depth=depth), 1, 1)


def forest_outputs(data: Encoded, folds: Sequence[FoldRows], threads: int) -> Array:
    """The same by a forest of full trees, which can learn rows by heart as the real one can."""
    n_columns = data.X.shape[1]
    rules = _SMALL_TREE._replace(
        max_depth=len(data.target),
        min_samples_split=2,
        min_samples_leaf=1,
        max_features=min(-(-n_columns // 2), 10 + int(n_columns**0.5)),
        shuffle_columns=True,
    )
    return _held_out_outputs(data, folds, rules, _FOREST_TREES, threads)
