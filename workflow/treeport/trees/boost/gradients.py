"""Each row's gradient and hessian, as the integers that histograms add up."""

import math

import numpy as np

from treeport.trees.boost.barrier import PEAK_G, PEAK_H, wait
from treeport.trees.boost.conversions import SMALL_BITS, to_small_integer
from treeport.trees.boost.workspace import GrowerParams, Problem, SharedState, ThreadState
from treeport.trees.compiled import inline, subroutine

# From LOGISTIC on, a row's score is kept as e to its power. A leaf then multiplies it, and no
# row needs an `exp`.
SQUARED, PINBALL, LOGISTIC, SOFTMAX, POISSON, GAMMA, TWEEDIE = range(7)
# From a mean of this many small counts, Poisson's loss goes on as gamma's does. Otherwise the noise
# in a few vast counts would outweigh all other rows. The best prediction is still the mean.
VAST_COUNT = 100.0
_SUM_BITS = 62
_SLACK = 8.0  # how far the largest value may shrink before the scale follows it


@inline
def _derivatives(
    gradient: int, score: float, total: float, target: float, label: int, setting: float
) -> tuple[float, float]:
    if gradient == SQUARED:
        return score - target, 1.0
    if gradient == PINBALL:
        return (score > target) * (1 - setting) - (score < target) * setting, 1.0
    if gradient == POISSON:
        hessian = min(score, VAST_COUNT)
        return hessian * (1 - target / score), hessian
    if gradient == TWEEDIE:
        hessian = min(score, VAST_COUNT) ** (2 - setting)
        return hessian * (1 - target / score), hessian
    if gradient == GAMMA:  # the expected hessian, as a row's own vanishes with its target
        return 1 - target / score, 1.0
    probability = score / total
    return probability - (target == label), probability * (1 - probability)


@inline
def _limits(problem: Problem) -> tuple[float, float]:
    """The largest gradient and hessian of a row with which no sum can overflow."""
    bits, small = problem.count_bits, SMALL_BITS - 1
    return 2.0 ** min(_SUM_BITS - bits, small), 2.0 ** (min(_SUM_BITS - bits, small) - bits)


@inline
def _write_cells(
    gradient: int,
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    output: int,
) -> None:
    rows = slice(local.start, local.stop)
    scores = problem.scores[output][rows]
    target, weights = problem.target[rows], problem.weights[rows]
    cells, totals = shared.cells[2 * local.start :], shared.totals[rows]
    (most_g, most_h), bits = _limits(problem), problem.count_bits
    scale_g, scale_h = local.scales[output, 0], local.scales[output, 1]
    peak_g = peak_h = np.int32(0)
    for i in range(len(scores)):
        total, label = (totals[i], output) if gradient == SOFTMAX else (1 + scores[i], 1)
        g, h = _derivatives(gradient, scores[i], total, target[i], label, params.loss_setting)
        g, h = g * weights[i], h * weights[i]
        # Positive floats are ordered as their bits are, and a maximum of int32 vectorises.
        peak_g = max(peak_g, np.int32(np.float64(abs(g)).view(np.int64) >> 32))
        peak_h = max(peak_h, np.int32(np.float64(h).view(np.int64) >> 32))
        cells[2 * i] = to_small_integer(min(max(g * scale_g, -most_g), most_g))
        cells[2 * i + 1] = to_small_integer(min(h * scale_h, most_h)) << bits | 1
    status = shared.status[local.thread]
    status[PEAK_G], status[PEAK_H] = np.int64(peak_g) << 32, np.int64(peak_h) << 32


@inline
def _rescale(shared: SharedState, local: ThreadState, output: int, which: int, most: float) -> bool:
    """Keep the largest value just below `most`. Returns whether the scale had to change."""
    bits = np.int64(0)
    for thread in range(local.n_threads):
        bits = max(bits, shared.status[thread, PEAK_G + which])
    peak = max(np.int64(bits).view(np.float64), 1e-250)
    if most / _SLACK < peak * local.scales[output, which] < most:
        return False
    local.scales[output, which] = math.ldexp(most / 2, -math.frexp(peak)[1])
    return True


@subroutine
def write_gradients(
    problem: Problem, params: GrowerParams, shared: SharedState, local: ThreadState, output: int
) -> None:
    if params.gradient == SOFTMAX and output == 0:
        totals = shared.totals[local.start : local.stop]
        totals[:] = 0.0
        for label in range(len(problem.scores)):
            scores = problem.scores[label][local.start : local.stop]
            for i in range(len(totals)):
                totals[i] += scores[i]
    most_g, most_h = _limits(problem)
    for _ in range(2):  # the last round's scales nearly always serve
        # A constant in each call, so that each loss gets a loop of its own that vectorises.
        if params.gradient == SQUARED:
            _write_cells(SQUARED, problem, params, shared, local, output)
        elif params.gradient == LOGISTIC:
            _write_cells(LOGISTIC, problem, params, shared, local, output)
        elif params.gradient == SOFTMAX:
            _write_cells(SOFTMAX, problem, params, shared, local, output)
        elif params.gradient == TWEEDIE:
            _write_cells(TWEEDIE, problem, params, shared, local, output)
        else:
            _write_cells(min(params.gradient, GAMMA), problem, params, shared, local, output)
        wait(shared.status, local.thread, local.n_threads)
        g_changed = _rescale(shared, local, output, 0, most_g)
        h_changed = _rescale(shared, local, output, 1, most_h)
        if not g_changed | h_changed:
            return
        wait(shared.status, local.thread, local.n_threads)
