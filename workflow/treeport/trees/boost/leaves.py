"""The values of a grown tree's leaves, and their effect on the rows' scores."""

import math

import numpy as np

from treeport.trees.boost.gradients import LOGISTIC, PINBALL, POISSON
from treeport.trees.boost.workspace import GrowerParams, Problem, SharedState, ThreadState
from treeport.trees.compiled import Array, inline, subroutine

_LARGEST_STEP = 20.0  # on a logarithmic scale
_LARGEST_SCORE = 1e100


@inline
def _quantile_of_residuals(problem: Problem, rows: Array, quantile: float) -> float:
    """The least residual up to which the rows have this proportion of their weight. Quickselect."""
    target, scores, wanted = problem.target, problem.scores[0], 0.0
    for row in rows:
        wanted += quantile * problem.weights[row]
    start, stop = 0, len(rows)
    while True:
        middle = rows[(start + stop) >> 1]
        pivot = target[middle] - scores[middle]
        low, i, high, below, equal = start, start, stop, 0.0, 0.0
        while i < high:
            row = rows[i]
            residual = target[row] - scores[row]
            if residual > pivot:
                high -= 1
                rows[i], rows[high] = rows[high], row
                continue
            if residual < pivot:
                rows[i], rows[low] = rows[low], row
                low, below = low + 1, below + problem.weights[row]
            else:
                equal += problem.weights[row]
            i += 1
        if below >= wanted * (1 - 1e-12) and low > start:
            stop = low
        elif below + equal >= wanted * (1 - 1e-12) or high == stop:
            return pivot
        else:
            start, wanted = high, wanted - below - equal


@inline
def _step_to_mean(newtons_step: float, hessian: float) -> float:
    """Newton's step, but at most 1 above the exact one, or it would overshoot up and creep down.

    With r the ratio of a leaf's targets to its scores, Newton's is r - 1 and the exact one log r.
    """
    ratio = max(1 + newtons_step, 0.5 / hessian)  # zeros alone count as half a count
    return min(newtons_step, math.log(ratio) + 1)


@inline
def _find_values(
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    n_nodes: int,
    output: int,
) -> None:
    for index in range(n_nodes - 1, -1, -1):
        node = local.nodes[index]
        if params.gradient != PINBALL:  # Newton's step
            h = (node["h"] >> problem.count_bits) / local.scales[output, 1] + params.l2
            node["value"] = -node["g"] / local.scales[output, 0] / h if h > 0 else 0.0
            if params.gradient >= POISSON and h > 0:
                node["value"] = _step_to_mean(node["value"], h)
        elif node["child"]:
            left, right = local.nodes[node["child"]], local.nodes[node["child"] + 1]
            total = left["value"] * left["rows"] + right["value"] * right["rows"]
            node["value"] = total / node["rows"]
        else:
            rows = shared.members[node["start"] : node["stop"]]
            node["value"] = (
                _quantile_of_residuals(problem, rows, params.loss_setting) if len(rows) else 0.0
            )


@inline
def _enforce_monotonic(problem: Problem, local: ThreadState, n_nodes: int) -> None:
    """Below a split on a constrained column, a value between its two sides bounds both."""
    local.nodes[0]["low"], local.nodes[0]["high"] = -np.inf, np.inf
    for index in range(n_nodes):
        node = local.nodes[index]
        if node["child"]:
            left, right = local.nodes[node["child"]], local.nodes[node["child"] + 1]
            for child in (left, right):
                child["low"], child["high"] = node["low"], node["high"]
                child["value"] = min(max(child["value"], node["low"]), node["high"])
            direction = problem.direction[local.splits[index]["column"]]
            if direction:
                lower, upper = (left, right) if direction > 0 else (right, left)
                lower["high"] = upper["low"] = middle = left["value"] / 2 + right["value"] / 2
                lower["value"] = min(lower["value"], middle)
                upper["value"] = max(upper["value"], middle)


@subroutine
def finish_tree(
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    n_nodes: int,
    output: int,
) -> None:
    _find_values(problem, params, shared, local, n_nodes, output)
    _enforce_monotonic(problem, local, n_nodes)
    scores, multiplies = problem.scores[output], params.gradient >= LOGISTIC
    for node in local.nodes[:n_nodes]:
        if node["child"]:
            continue
        value = node["value"] * params.learning_rate
        if multiplies:
            value = min(max(value, -_LARGEST_STEP), _LARGEST_STEP)
        node["value"], factor = value, math.exp(value) if multiplies else 1.0
        for start, stop in ((node["start"], node["stop"]), (node["first"], node["end"])):
            rows = shared.members[start:stop]
            if multiplies:
                for i in range(len(rows)):
                    score = scores[rows[i]] * factor
                    scores[rows[i]] = min(max(score, 1 / _LARGEST_SCORE), _LARGEST_SCORE)
            else:
                for i in range(len(rows)):
                    scores[rows[i]] += value
