"""Grows boosted trees leaf by leaf: always the leaf whose split gains most.

Each thread runs this same kernel. It divides and counts its own rows, and then searches its own
columns in the counts of all.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.boost.bins import MISSING_BIN, Binned
from treeport.trees.boost.gradients import write_gradients
from treeport.trees.boost.histograms import count_rows, gather_column, subtract_column
from treeport.trees.boost.leaves import finish_tree
from treeport.trees.boost.meeting import SUM_G, SUM_H, meet
from treeport.trees.boost.splits import Node, offer_categories, offer_threshold
from treeport.trees.boost.workspace import (
    FOLLOWED,
    LEARNED,
    LINE,
    NO_SPLIT,
    Own,
    Problem,
    Rules,
    Shared,
)
from treeport.trees.compiled import Array, inline, kernel, subroutine
from treeport.trees.sampling import derive, uniform

_LEAST_HESSIAN = 1e-3  # in a leaf
_NOISE_ROWS = 512
_ROWS, _COLUMNS, _THRESHOLDS = -1, -2, -3  # what a derived seed is for


class Grown(NamedTuple):
    """Trees end to end, as the kernel leaves them."""

    nodes: Array
    splits: Array
    sizes: Array


class _Tree(NamedTuple):
    output: int
    seed: int
    columns: Array
    noise: float


@inline
def _draw(marks: Array, proportion: float, seed: int) -> None:
    """Mark this proportion of the places, and at least one. Knuth's selection sampling."""
    wanted = max(1, int(np.ceil(proportion * len(marks) - 1e-9)))
    for place in range(len(marks)):
        marks[place] = proportion >= 1 or uniform(seed, place) * (len(marks) - place) < wanted
        wanted -= marks[place]


@inline
def _draw_columns(rules: Rules, own: Own, seed: int) -> int:
    _draw(own.drawn, rules.tree_columns, derive(seed, _COLUMNS))
    n_columns = 0
    for column in range(len(own.drawn)):
        own.columns[n_columns] = column
        n_columns += own.drawn[column]
    return n_columns


@subroutine
def _start_root(problem: Problem, rules: Rules, shared: Shared, own: Own, seed: int) -> None:
    root, seed = own.nodes[0], derive(seed, _ROWS)
    start = own.start + own.thread * LINE
    first = start + len(shared.spare)
    stop, end, roles = start, first, problem.roles[own.start : own.stop]
    for i in range(len(roles)):
        is_learned = roles[i] == LEARNED
        if rules.subsample < 1:
            is_learned &= uniform(seed, own.start + i) < rules.subsample
        shared.members[np.uint64(stop)] = shared.members[np.uint64(end)] = own.start + i
        stop, end = stop + is_learned, end + ((LEARNED <= roles[i] <= FOLLOWED) & (not is_learned))
    root["start"], root["stop"], root["first"], root["end"] = start, stop, first, end
    root["depth"] = root["slot"] = root["child"] = 0


@inline
def _noise(problem: Problem, shared: Shared) -> float:
    """Squared gradients over hessians, in some rows: what a branch of unrelated rows gains."""
    squares, total = 0.0, 1.0
    for row in range(0, len(problem.roles), 1 + len(problem.roles) // _NOISE_ROWS):
        if problem.roles[row] == LEARNED:
            squares += np.float64(shared.cells[2 * row]) ** 2
            total += shared.cells[2 * row + 1]
    return squares / total


@inline
def _may_split(rules: Rules, own: Own, index: int) -> bool:
    node = own.nodes[index]
    return node["depth"] < rules.max_depth and node["rows"] >= 2 * rules.min_rows


@subroutine
def _search(
    binned: Binned,
    problem: Problem,
    rules: Rules,
    shared: Shared,
    own: Own,
    tree: _Tree,
    small: int,
    large: int,
) -> None:
    """Find the best split of a node whose rows are counted, and of its larger sibling if any."""
    n_columns, unit = len(tree.columns), own.scales[tree.output, 1] * 2.0**problem.count_bits
    places = range(
        n_columns * own.thread // own.n_threads, n_columns * (own.thread + 1) // own.n_threads
    )
    counted = shared.histograms[own.nodes[small]["slot"]]
    for index in (small, large):
        if index == NO_SPLIT:
            break
        state, best, seed = (
            own.nodes[index],
            shared.offers[own.thread, index],
            derive(tree.seed, index),
        )
        histogram, mask = shared.histograms[state["slot"]], (1 << problem.count_bits) - 1
        score = np.float64(state["g"]) ** 2 / (state["h"] - state["rows"] + rules.l2 * unit)
        node = Node(
            state["g"],
            state["h"],
            mask,
            rules.min_rows,
            _LEAST_HESSIAN * unit,
            rules.l2 * unit,
            score,
            tree.noise,
        )
        best["gain"], may_split = 0.0, _may_split(rules, own, index)
        _draw(own.drawn[:n_columns], rules.node_columns, seed)
        for place in places:
            column = tree.columns[place]
            start, stop = 2 * binned.starts[column], 2 * binned.starts[column + 1]
            if index == small:
                gather_column(shared.counted, start, stop, histogram)
            else:
                subtract_column(counted, start, stop, histogram)
            if not (may_split and own.drawn[place]):
                continue
            if binned.is_category[column]:
                offer_categories(
                    node, histogram[start:stop], column, rules.category_guard, own, best
                )
            else:
                offer_threshold(
                    node,
                    histogram[start:stop],
                    column,
                    problem.direction[column],
                    rules.n_thresholds,
                    derive(seed, _THRESHOLDS),
                    own,
                    best,
                )
    meet(shared, own)
    for index in (small, large):
        for thread in range(own.n_threads if index != NO_SPLIT else 0):
            if shared.offers[thread, index]["gain"] > own.splits[index]["gain"]:
                own.splits[index] = shared.offers[thread, index]


@subroutine
def _divide(bins: Array, sides: Array, rows: Array, spare: Array) -> int:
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
    binned: Binned, problem: Problem, shared: Shared, own: Own, index: int, child: int
) -> None:
    node, split = own.nodes[index], own.splits[index]
    column, left, right = split["column"], own.nodes[child], own.nodes[child + 1]
    sides = own.sides[: binned.starts[column + 1] - binned.starts[column]]
    if binned.is_category[column]:
        for place in range(len(sides)):
            sides[place] = split["goes_right"][place >> 3] >> (place & 7) & 1
    else:
        sides[:], sides[: split["bin"] + 1] = 1, 0
        sides[MISSING_BIN] = split["missing_right"]
    own.nodes[child] = own.nodes[child + 1] = node
    bins, spare = binned.by_column[column], shared.spare[own.nodes[0]["start"] :]
    learned, followed = (
        shared.members[node["start"] : node["stop"]],
        shared.members[node["first"] : node["end"]],
    )
    left["stop"] = right["start"] = node["start"] + _divide(bins, sides, learned, spare)
    left["end"] = right["first"] = node["first"] + _divide(bins, sides, followed, spare)
    left["g"], right["g"] = split["left_g"], node["g"] - split["left_g"]
    left["h"], right["h"] = split["left_h"], node["h"] - split["left_h"]
    left["rows"] = left["h"] & (1 << problem.count_bits) - 1
    right["rows"] = node["rows"] - left["rows"]
    left["depth"] = right["depth"] = node["depth"] + 1
    own.splits[child]["gain"] = own.splits[child + 1]["gain"] = 0.0
    node["child"] = child


@inline
def _total_of_root(binned: Binned, problem: Problem, shared: Shared, own: Own, column: int) -> None:
    notes, root = shared.notes[own.thread], own.nodes[0]
    notes[SUM_G] = notes[SUM_H] = root["g"] = root["h"] = 0
    for place in range(binned.starts[column], binned.starts[column + 1]):
        notes[SUM_G] += shared.counted[own.thread, 2 * place]
        notes[SUM_H] += shared.counted[own.thread, 2 * place + 1]
    meet(shared, own)
    for thread in range(own.n_threads):
        root["g"] += shared.notes[thread, SUM_G]
        root["h"] += shared.notes[thread, SUM_H]
    root["rows"], own.splits[0]["gain"] = root["h"] & (1 << problem.count_bits) - 1, 0.0


@inline
def _best_leaf(own: Own, n_nodes: int) -> int:
    best, gain = NO_SPLIT, 0.0
    for index in range(n_nodes):
        if not own.nodes[index]["child"] and own.splits[index]["gain"] > gain:
            best, gain = index, own.splits[index]["gain"]
    return best


@inline
def _grow_tree(
    binned: Binned, problem: Problem, rules: Rules, shared: Shared, own: Own, tree: _Tree
) -> int:
    n_nodes, small, large = 1, 0, NO_SPLIT
    while True:
        is_full = n_nodes + 2 > 2 * rules.max_leaves
        if n_nodes == 1 or (not is_full and _may_split(rules, own, large)):
            rows = shared.members[own.nodes[small]["start"] : own.nodes[small]["stop"]]
            count_rows(binned, shared.cells, rows, tree.columns, shared.counted[own.thread])
            if n_nodes == 1:
                _total_of_root(binned, problem, shared, own, tree.columns[0])
            else:
                meet(shared, own)
            _search(binned, problem, rules, shared, own, tree, small, large)
        index = _best_leaf(own, n_nodes)
        if is_full or index == NO_SPLIT:
            return n_nodes
        _split(binned, problem, shared, own, index, n_nodes)
        # Only the smaller child is counted. The larger keeps its parent's histogram, less that.
        is_left = own.nodes[n_nodes]["rows"] <= own.nodes[n_nodes + 1]["rows"]
        small, large = n_nodes + (not is_left), n_nodes + is_left
        n_nodes += 2
        own.nodes[small]["slot"] = n_nodes >> 1


@kernel
def grow_rounds(
    binned: Binned,
    problem: Problem,
    rules: Rules,
    shared: Shared,
    own: Own,
    first_round: int,
    grown: Grown,
) -> None:
    """Grow a tree for each output in turn, until `grown.sizes` is filled."""
    n_outputs, n_written = len(problem.scores), 0
    for index in range(len(grown.sizes)):
        output, round_seed = index % n_outputs, derive(rules.seed, first_round + index // n_outputs)
        write_gradients(problem, rules, shared, own, output)
        _start_root(problem, rules, shared, own, round_seed)
        seed = derive(round_seed, output)
        columns = own.columns[: _draw_columns(rules, own, seed)]
        tree = _Tree(output, seed, columns, _noise(problem, shared) * rules.category_caution)
        n_nodes = _grow_tree(binned, problem, rules, shared, own, tree)
        finish_tree(problem, rules, shared, own, n_nodes, output)
        if own.thread == 0:
            for node in range(n_nodes):
                grown.nodes[n_written + node], grown.splits[n_written + node] = (
                    own.nodes[node],
                    own.splits[node],
                )
            grown.sizes[index], n_written = n_nodes, n_written + n_nodes
