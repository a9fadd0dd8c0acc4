"""The boosting grower's parameters and memory.

Gradients and hessians are summed as integers. So a sibling's histogram follows exactly by
subtraction, and no sum depends on its order, or on how threads share the rows. A cell is two int64:
the gradient, and the hessian with the number of rows in its low bits.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.boost.bins import MOST_BINS, Binned
from treeport.trees.compiled import Array
from treeport.trees.simd import LANES, from_boundary

IGNORED, LEARNED, FOLLOWED = range(3)  # a row's role; a followed row only gets its score updated
NO_SPLIT = -1
LINE = 16  # int64s; threads keep this far apart, so as not to share a cache line

SPLIT = np.dtype(
    [
        ("gain", "f8"),
        *((name, "i8") for name in ("column", "bin", "missing_right", "left_g", "left_h")),
        ("goes_right", "u1", MOST_BINS // 8),  # for categories, a bit for each bin
    ]
)
# A thread's own rows of a node are members[start:stop], and members[first:end] if only followed.
NODE_STATE = np.dtype(
    [
        *((name, "i8") for name in ("start", "stop", "first", "end", "depth", "slot", "child")),
        *((name, "i8") for name in ("g", "h", "rows")),
        *((name, "f8") for name in ("value", "low", "high")),
    ]
)


class GrowerParams(NamedTuple):
    gradient: int  # one of those in gradients.py
    loss_setting: float  # the pinball loss's quantile, or the Tweedie loss's power
    learning_rate: float
    max_leaves: int
    max_depth: int
    min_rows: int  # in a leaf
    l2: float
    node_columns: float  # the proportion of the tree's columns that each node tries
    tree_columns: float
    subsample: float
    n_thresholds: int  # that a column tries, drawn at random; 0 for all
    category_guard: int  # a node with more categories than this must beat chance
    category_caution: float  # by this factor
    seed: int


class Problem(NamedTuple):
    """The rows' targets, weights and current scores, and the monotonic constraints."""

    target: Array
    weights: Array
    roles: Array
    direction: Array  # by byte column: 1 or -1 if the outputs may only rise or fall with it
    count_bits: int
    scores: Array  # outputs x rows: the sum of the trees so far, or e to that power


class SharedState(NamedTuple):
    """The memory of threads that divide the rows. In an array by thread, each writes its part."""

    cells: Array  # each row's gradient and hessian
    totals: Array  # for each row, the sum of its scores over the classes
    members: Array
    spare: Array
    counted: Array  # threads x cells: the histogram of each one's own rows; zero between uses
    histograms: Array  # one for each leaf, cumulative within each column
    is_live: Array  # leaves x the tree's columns: false once a column has no split left to offer
    status: Array  # threads x LINE: its step, its gradients' peaks and sums, and its sleeps


class Searchers(NamedTuple):
    """The threads that divide the search among the columns, as one of them sees them."""

    thread: int
    n_threads: int
    column_cost: int  # of any column, counted in bins, beside that of its own bins
    status: Array  # threads x LINE: its step and its sleeps
    candidates: Array  # threads x 4: two siblings' best SPLITs, at even and at odd steps


class ThreadState(NamedTuple):
    """One thread's private memory. Each thread holds a copy of the same tree."""

    thread: int  # among those that divide the rows
    n_threads: int
    start: int  # of its rows
    stop: int
    searchers: Searchers
    nodes: Array
    splits: Array
    columns: Array  # the tree's
    drawn: Array  # for each of those, whether the node in hand tries it
    live: Array  # the columns that it counts for the node in hand
    scales: Array  # outputs x 2: what gradients and hessians are multiplied by
    gains: Array
    sides: Array
    # For the categories that a node has:
    bins: Array
    alone: Array  # 2 x categories: the sums of each
    keys: Array
    order: Array
    in_order: Array  # their cumulative histogram


def new_searchers(n_threads: int, column_cost: int) -> list[Searchers]:
    status, candidates = _aligned(n_threads, LINE), np.zeros((n_threads, 6), SPLIT)  # 2 as padding
    return [Searchers(one, n_threads, column_cost, status, candidates) for one in range(n_threads)]


def allocate(
    binned: Binned, n_outputs: int, max_leaves: int, searchers: list[Searchers]
) -> tuple[SharedState, list[ThreadState]]:
    """For these threads to divide the rows."""
    (n_rows, n_columns), width, n_nodes = binned.by_row.shape, 2 * binned.starts[-1], 2 * max_leaves
    n_threads = len(searchers)
    shared = SharedState(
        cells=_aligned(1, 2 * n_rows)[0],
        totals=np.empty(n_rows),
        members=np.zeros(2 * (n_rows + n_threads * LINE), np.uint32),
        spare=np.empty(n_rows + n_threads * LINE, np.uint32),
        counted=_aligned(n_threads, width),
        histograms=_aligned(max_leaves, width),
        is_live=np.empty((max_leaves, n_columns), np.bool_),
        status=_aligned(n_threads, LINE),
    )
    return shared, [
        ThreadState(
            thread=thread,
            n_threads=n_threads,
            start=n_rows * thread // n_threads,
            stop=n_rows * (thread + 1) // n_threads,
            searchers=searchers[thread],
            nodes=np.zeros(n_nodes, NODE_STATE),
            splits=np.zeros(n_nodes, SPLIT),
            columns=np.arange(n_columns),
            drawn=np.ones(n_columns, np.bool_),
            live=np.arange(n_columns),
            scales=np.ones((n_outputs, 2)),
            gains=np.empty(MOST_BINS),
            sides=np.empty(MOST_BINS, np.uint8),
            bins=np.empty(MOST_BINS, np.int64),
            alone=np.empty((2, MOST_BINS), np.int64),
            keys=np.empty(MOST_BINS + LANES, np.int32),
            order=np.empty(MOST_BINS, np.int64),
            in_order=np.empty(2 * MOST_BINS, np.int64),
        )
        for thread in range(n_threads)
    ]


def _aligned(n_lines: int, width: int) -> Array:
    """Zeros whose lines each start on a cache line."""
    width = -(-width // LINE) * LINE
    memory = np.zeros(n_lines * width + LINE, np.int64)
    return from_boundary(memory, LINE)[: n_lines * width].reshape(n_lines, width)
