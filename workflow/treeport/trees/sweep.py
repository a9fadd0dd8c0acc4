"""Takes a block of rows through small trees a node at a time.

Each node tests all the rows, and moves on those that stand on it. That is more tests than a walk
makes, but they are tests of bytes, of which the processor does dozens at once.
"""

import numpy as np

from treeport.trees.byte_keys import BLOCK_ROWS, Block, Cells, write_keys
from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.simd import empty_aligned, relabelled, store_bytes, zero_bytes
from treeport.trees.sweep_plan import Plan
from treeport.trees.threads import over_slices, useful_threads

_TASK_COST = 5_000_000  # about a tenth of a second
_TASK_CELLS = 1 << 20  # a task's rows are copied if they are not contiguous float64


@inline
def sweep_down(plan: Plan, tree: int, keys: Array, labels: Array) -> None:
    """Note the label of each row's leaf."""
    at = zero_bytes()
    for index in range(plan.starts[tree, 0], plan.starts[tree + 1, 0]):
        step = plan.steps[np.uint64(index)]
        start = int(np.int64(step["key"])) * BLOCK_ROWS
        at = relabelled(at, keys, start, step["mask"], step["bar"], step["parent"], step["child"])
    store_bytes(labels, at)


@inline
def table_start(plan: Plan, tree: int, table: int) -> int:
    """Where one of a tree's tables begins in the plan's values."""
    start, stop = plan.starts[tree, 1], plan.starts[tree + 1, 1]
    return start + table * (stop - start) // plan.n_tables if table else start


@kernel
def _sweep_all(
    plan: Plan, cells: Cells, block: Block, labels: Array, added: Array, sums: Array
) -> None:
    """Fills `sums` (rows x outputs). `added` holds one block's, by output, and starts as zeros."""
    for start in range(0, len(sums), BLOCK_ROWS):
        n_rows = min(BLOCK_ROWS, len(sums) - start)
        for column in plan.columns:
            write_keys(column, plan.heaps, cells, start, n_rows, block)
        for tree in range(len(plan.first_outputs)):
            sweep_down(plan, tree, block.keys, labels)
            for table in range(plan.n_tables):
                values = plan.values[table_start(plan, tree, table) :]
                totals = added[plan.first_outputs[tree] + table]
                for row in range(n_rows):
                    totals[row] += values[labels[row]]
        for output in range(len(added)):
            for row in range(n_rows):
                sums[start + row, output], added[output, row] = added[output, row], 0.0


def sweep_cost(plan: Plan, n_rows: int) -> float:
    """Roughly how many rows could each walk down a tree in the time of this sweep."""
    n_blocks, n_tables = -(-n_rows // BLOCK_ROWS), len(plan.first_outputs) * plan.n_tables
    of_block = len(plan.steps) / 5 + plan.n_keys
    return 500 + n_blocks * of_block + n_rows * (len(plan.columns) / 10 + n_tables / 40)


def swept_sums(plan: Plan, X: Array, n_outputs: int, threads: int) -> Array:
    """Rows x outputs: the trees' sum."""
    sums, cost = np.empty((len(X), n_outputs)), sweep_cost(plan, len(X))

    def run(part: slice) -> None:
        labels, added = np.empty(BLOCK_ROWS, np.uint8), empty_aligned((n_outputs, BLOCK_ROWS))
        added.fill(0.0)
        _sweep_all(plan, Cells.of(X[part]), Block.of(plan.n_keys), labels, added, sums[part])

    most = max(BLOCK_ROWS, min(int(len(X) * _TASK_COST / cost), _TASK_CELLS // X.shape[1]))
    over_slices(run, len(X), useful_threads(threads, 4 * cost), most)
    return sums
