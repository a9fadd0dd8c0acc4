"""Compiles every kernel once, before the steps that would each compile them."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np
from filelock import FileLock, Timeout

from treeport.pipeline.ledger import STATE
from treeport.trees import prune
from treeport.trees.auc import areas_under_roc
from treeport.trees.encode import encode
from treeport.trees.exact.grower import Grower
from treeport.trees.exact.workspace import Rules
from treeport.trees.nodes import NODE, Trees
from treeport.trees.numba_internals import when_compiling
from treeport.trees.predict import branches, find_leaves
from treeport.trees.replaced_columns import predict_replaced
from treeport.trees.sampling import Sampler
from treeport.trees.shap import shap_values
from treeport.trees.summary import gains, summarise

_X, _ONES = np.arange(4.0).reshape(2, 2), np.ones(2)


@cache
def _announce_once() -> None:
    print("Compiling the tree kernels. This happens once, and takes 10 to 20 s.", file=sys.stderr)


def _grower() -> None:
    data = encode(_X, np.zeros(2), _ONES, 2)
    with when_compiling(_announce_once):
        Grower(data).grow(
            Sampler.of(_ONES), Rules(False, False, False, 1, 2, 1, 0.0, 0.0, 1, False, 1)
        )


def _the_rest() -> None:
    Sampler.of(_ONES, 0, 1).samples(range(1))
    stump = np.array([(1.0, 1, 0, 1), (1.0, 0, 1, 0), (1.0, 1, 1, 0)], NODE)
    tree = Trees.of_scores(stump, _ONES, np.empty(0))
    summary, values, stop = summarise(tree), np.ones(3), np.zeros(3, bool)
    prune.node_errors(summary, values, find_leaves(tree, _X)[0], _ONES, _ONES)
    prune.ends_of(summary, prune.post_stops(summary, values)[None])
    prune.collapse_alphas(summary, gains(summary, False), stop)
    branches(tree, 0, _ONES)
    shap_values(tree, _X)
    predict_replaced(tree, _X, _X[None], [np.array([0])])
    areas_under_roc(_X, stop[:2], _X)


@cache
def compile_kernels() -> None:
    """Two processes share the work: each takes the part that the other has not."""
    waiting: list[Callable[[], None]] = [_grower, _the_rest]
    for timeout in (0, -1):
        for part in list(waiting):
            with suppress(Timeout), FileLock(STATE / f"compile{part.__name__}.lock", timeout):
                part()
                waiting.remove(part)
