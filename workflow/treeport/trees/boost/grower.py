"""Grows boosted trees leaf by leaf: always the leaf whose split gains most.

Each thread runs this same kernel, and searches its own columns. With many rows, it partitions and
counts only its own rows, and searches the sum of all threads' counts. With few, it takes all rows
and counts only its own columns, so that the threads exchange nothing but their best splits.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.boost.barrier import STEP, SUM_G, SUM_H, wait
from treeport.trees.boost.bins import MISSING_BIN, Binned
from treeport.trees.boost.gradients import write_gradients
from treeport.trees.boost.histograms import add_rows, gather_column, subtract_column
from treeport.trees.boost.leaves import finish_tree
from treeport.trees.boost.splits import NodeSums, try_categories, try_thresholds
from treeport.trees.boost.workspace import (
    FOLLOWED,
    LEARNED,
    LINE,
    NO_SPLIT,
    GrowerParams,
    Problem,
    Searchers,
    SharedState,
    ThreadState,
)
from treeport.trees.compiled import Array, inline, kernel, subroutine
from treeport.trees.sampling import derive_seed, uniform

_LEAST_HESSIAN = 1e-3  # in a leaf
_NOISE_ROWS = 512
_ROWS, _COLUMNS, _THRESHOLDS = -1, -2, -3  # what a derived seed is for


class GrownTrees(NamedTuple):
    """Trees end to end, as the kernel leaves them."""

    nodes: Array
    splits: Array
    sizes: Array


class _Tree(NamedTuple):
    output: int
    seed: int
    columns: Array
    first: int  # of the columns that this thread searches, by position
    end: int
    noise: float


@inline
def _draw(marks: Array, proportion: float, seed: int) -> None:
    """Mark this proportion of the items, and at least one. Knuth's selection sampling."""
    wanted = max(1, int(np.ceil(proportion * len(marks) - 1e-9)))
    for index in range(len(marks)):
        marks[index] = proportion >= 1 or uniform(seed, index) * (len(marks) - index) < wanted
        wanted -= marks[index]


@inline
def _draw_columns(params: GrowerParams, local: ThreadState, seed: int) -> int:
    _draw(local.drawn, params.tree_columns, derive_seed(seed, _COLUMNS))
    n_columns = 0
    for column in range(len(local.drawn)):
        local.columns[n_columns] = column
        n_columns += local.drawn[column]
    return n_columns


@inline
def _own_columns(binned: Binned, searchers: Searchers, columns: Array) -> tuple[int, int]:
    """The range of these columns that is this thread's equal share of the work."""
    total = searchers.column_cost * len(columns)
    for column in columns:
        total += binned.starts[column + 1] - binned.starts[column]
    first = end = done = 0
    for column in columns:
        cost = searchers.column_cost + binned.starts[column + 1] - binned.starts[column]
        owner, done = (done + cost // 2) * searchers.n_threads // total, done + cost
        first, end = first + (owner < searchers.thread), end + (owner <= searchers.thread)
    return first, end


@subroutine
def _start_root(
    problem: Problem, params: GrowerParams, shared: SharedState, local: ThreadState, seed: int
) -> None:
    root, seed = local.nodes[0], derive_seed(seed, _ROWS)
    start = local.start + local.thread * LINE
    first = start + len(shared.spare)
    stop, end, roles = start, first, problem.roles[local.start : local.stop]
    for i in range(len(roles)):
        is_learned = roles[i] == LEARNED
        if params.subsample < 1:
            is_learned &= uniform(seed, local.start + i) < params.subsample
        shared.members[np.uint64(stop)] = shared.members[np.uint64(end)] = local.start + i
        stop, end = stop + is_learned, end + ((LEARNED <= roles[i] <= FOLLOWED) & (not is_learned))
    g = h = np.int64(0)
    for i in range(start, stop):
        row = shared.members[np.uint64(i)]
        g, h = g + shared.cells[row << 1], h + shared.cells[row << 1 | 1]
    shared.status[local.thread, SUM_G], shared.status[local.thread, SUM_H] = g, h
    root["start"], root["stop"], root["first"], root["end"] = start, stop, first, end
    root["depth"] = root["slot"] = root["child"] = 0


@inline
def _noise(problem: Problem, shared: SharedState) -> float:
    """The gain of a random branch: squared gradients over hessians, in a sample of the rows."""
    squares, total = 0.0, 1.0
    for row in range(0, len(problem.roles), 1 + len(problem.roles) // _NOISE_ROWS):
        if problem.roles[row] == LEARNED:
            squares += np.float64(shared.cells[2 * row]) ** 2
            total += shared.cells[2 * row + 1]
    return squares / total


@inline
def _may_split(params: GrowerParams, local: ThreadState, index: int) -> bool:
    node = local.nodes[index]
    return node["depth"] < params.max_depth and node["rows"] >= 2 * params.min_rows


@subroutine
def _search(
    binned: Binned,
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    tree: _Tree,
    small: int,
    large: int,
) -> None:
    """Find the best split of a node whose rows are counted, and of its larger sibling if any."""
    n_columns, unit = len(tree.columns), local.scales[tree.output, 1] * 2.0**problem.count_bits
    counted, searchers = shared.histograms[local.nodes[small]["slot"]], local.searchers
    was_live = shared.is_live[local.nodes[max(large, 0)]["slot"]]
    # Another thread may still be reading the last step's candidates.
    candidates_at = 2 * (searchers.status[searchers.thread, STEP] & 1)
    for index in (small, large):
        if index == NO_SPLIT:
            break
        state, seed = local.nodes[index], derive_seed(tree.seed, index)
        best = searchers.candidates[searchers.thread, candidates_at + (index == large)]
        histogram, mask = shared.histograms[state["slot"]], (1 << problem.count_bits) - 1
        g, h, min_h, l2 = state["g"], state["h"], _LEAST_HESSIAN * unit, params.l2 * unit
        score = np.float64(g) ** 2 / (h - state["rows"] + l2)
        node = NodeSums(
            g, h, problem.count_bits, mask, params.min_rows, min_h, l2, score, tree.noise
        )
        best["gain"], may_split = 0.0, _may_split(params, local, index)
        if params.node_columns < 1:
            _draw(local.drawn[:n_columns], params.node_columns, seed)
        is_live = shared.is_live[state["slot"]]
        for position in range(np.uint64(tree.first), np.uint64(tree.end)):
            is_live[position] = large == NO_SPLIT or was_live[position]
            if not is_live[position]:
                continue
            column = tree.columns[position]
            start, stop = 2 * binned.starts[column], 2 * binned.starts[column + 1]
            if index == small:
                gather_column(shared.counted, start, stop, histogram)
            else:
                subtract_column(counted, start, stop, histogram)
            if not may_split or (params.node_columns < 1 and not local.drawn[position]):
                continue
            sums, direction = histogram[start:stop], problem.direction[column]
            if binned.is_category[column]:
                guard = params.category_guard
                is_live[position] = try_categories(node, sums, column, guard, local, best)
            else:
                n_drawn, draw_seed = params.n_thresholds, derive_seed(seed, _THRESHOLDS)
                is_live[position] = try_thresholds(
                    node, sums, column, direction, n_drawn, draw_seed, local, best
                )
    wait(searchers.status, searchers.thread, searchers.n_threads)
    for index in (small, large):
        for thread in range(searchers.n_threads if index != NO_SPLIT else 0):
            candidate = searchers.candidates[thread, candidates_at + (index == large)]
            if candidate["gain"] > local.splits[index]["gain"]:
                local.splits[index] = candidate


@subroutine
def _partition(bins: Array, sides: Array, rows: Array, spare: Array) -> int:
    """Put the rows that go left first, in their order. Returns their number."""
    n_right = np.uint64(0)
    for i in range(len(rows)):
        # Written to both sides and kept by one, because a branch here would be a coin toss.
        row = rows[np.uint64(i) - n_right] = spare[n_right] = rows[i]
        n_right += sides[bins[row]]
    right = rows[len(rows) - np.int64(n_right) :]
    for i in range(len(right)):
        right[i] = spare[i]
    return len(rows) - len(right)


@inline
def _split(
    binned: Binned,
    problem: Problem,
    shared: SharedState,
    local: ThreadState,
    index: int,
    child: int,
) -> None:
    node, split = local.nodes[index], local.splits[index]
    column, left, right = split["column"], local.nodes[child], local.nodes[child + 1]
    sides = local.sides[: binned.starts[column + 1] - binned.starts[column]]
    if binned.is_category[column]:
        for bin_index in range(len(sides)):
            sides[bin_index] = split["goes_right"][bin_index >> 3] >> (bin_index & 7) & 1
    else:
        sides[:], sides[: split["bin"] + 1] = 1, 0
        sides[MISSING_BIN] = split["missing_right"]
    local.nodes[child] = local.nodes[child + 1] = node
    bins, spare = binned.by_column[column], shared.spare[local.nodes[0]["start"] :]
    learned = shared.members[node["start"] : node["stop"]]
    followed = shared.members[node["first"] : node["end"]]
    left["stop"] = right["start"] = node["start"] + _partition(bins, sides, learned, spare)
    left["end"] = right["first"] = node["first"] + _partition(bins, sides, followed, spare)
    left["g"], right["g"] = split["left_g"], node["g"] - split["left_g"]
    left["h"], right["h"] = split["left_h"], node["h"] - split["left_h"]
    left["rows"] = left["h"] & (1 << problem.count_bits) - 1
    right["rows"] = node["rows"] - left["rows"]
    left["depth"] = right["depth"] = node["depth"] + 1
    local.splits[child]["gain"] = local.splits[child + 1]["gain"] = 0.0
    node["child"] = child


@inline
def _count(
    binned: Binned, shared: SharedState, local: ThreadState, tree: _Tree, small: int, large: int
) -> None:
    """Add this thread's rows of a node to its counts, in the columns that may yet be split."""
    node, was_live = local.nodes[small], shared.is_live[local.nodes[max(large, 0)]["slot"]]
    first, end = (0, len(tree.columns)) if local.n_threads > 1 else (tree.first, tree.end)
    n_live = np.uint64(0)
    for position in range(np.uint64(first), np.uint64(end)):
        local.live[n_live] = tree.columns[position]
        n_live += np.uint64((large == NO_SPLIT) | was_live[position])
    rows = shared.members[node["start"] : node["stop"]]
    add_rows(binned, shared.cells, rows, local.live[:n_live], shared.counted[local.thread])
    wait(shared.status, local.thread, local.n_threads)


@inline
def _total_of_root(problem: Problem, shared: SharedState, local: ThreadState) -> None:
    root = local.nodes[0]
    root["g"] = root["h"] = 0
    for thread in range(local.n_threads):
        root["g"] += shared.status[thread, SUM_G]
        root["h"] += shared.status[thread, SUM_H]
    root["rows"], local.splits[0]["gain"] = root["h"] & (1 << problem.count_bits) - 1, 0.0


@inline
def _best_leaf(local: ThreadState, n_nodes: int) -> int:
    best, gain = NO_SPLIT, 0.0
    for index in range(n_nodes):
        if not local.nodes[index]["child"] and local.splits[index]["gain"] > gain:
            best, gain = index, local.splits[index]["gain"]
    return best


@inline
def _grow_tree(
    binned: Binned,
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    tree: _Tree,
) -> int:
    n_nodes, small, large = 1, 0, NO_SPLIT
    while True:
        is_full = n_nodes + 2 > 2 * params.max_leaves
        if n_nodes == 1 or (not is_full and _may_split(params, local, large)):
            _count(binned, shared, local, tree, small, large)
            if n_nodes == 1:
                _total_of_root(problem, shared, local)
            _search(binned, problem, params, shared, local, tree, small, large)
        index = _best_leaf(local, n_nodes)
        if is_full or index == NO_SPLIT:
            return n_nodes
        _split(binned, problem, shared, local, index, n_nodes)
        # Only the smaller child is counted. The larger keeps its parent's histogram, less that.
        is_left = local.nodes[n_nodes]["rows"] <= local.nodes[n_nodes + 1]["rows"]
        small, large = n_nodes + (not is_left), n_nodes + is_left
        n_nodes += 2
        local.nodes[small]["slot"] = n_nodes >> 1


@kernel
def grow_rounds(
    binned: Binned,
    problem: Problem,
    params: GrowerParams,
    shared: SharedState,
    local: ThreadState,
    first_round: int,
    grown: GrownTrees,
) -> None:
    """Grow a tree for each output in turn, until `grown.sizes` is filled."""
    n_outputs, n_written = len(problem.scores), 0
    for index in range(len(grown.sizes)):
        output = index % n_outputs
        round_seed = derive_seed(params.seed, first_round + index // n_outputs)
        write_gradients(problem, params, shared, local, output)
        _start_root(problem, params, shared, local, round_seed)
        seed = derive_seed(round_seed, output)
        columns = local.columns[: _draw_columns(params, local, seed)]
        first, end = _own_columns(binned, local.searchers, columns)
        noise = _noise(problem, shared) * params.category_caution
        tree = _Tree(output, seed, columns, first, end, noise)
        n_nodes = _grow_tree(binned, problem, params, shared, local, tree)
        finish_tree(problem, params, shared, local, n_nodes, output)
        if local.searchers.thread == 0:
            for node in range(n_nodes):
                grown.nodes[n_written + node] = local.nodes[node]
                grown.splits[n_written + node] = local.splits[node]
            grown.sizes[index], n_written = n_nodes, n_written + n_nodes
