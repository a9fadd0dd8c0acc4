"""The best split of one column, from its cumulative histogram."""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.boost.bins import MOST_BINS
from treeport.trees.boost.conversions import high_bits, small_to_float, to_float
from treeport.trees.boost.workspace import ThreadState
from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.sampling import uniform
from treeport.trees.simd import LANES, count_below

_ROUNDING = 1e-11  # of the node's own score; a smaller gain is none
_MARGIN = 1e-9  # a quick test must pass every split that the exact one would
_CATEGORY_PRIOR = 10  # rows
_LARGEST_KEY = 2**31 - 1


class NodeSums(NamedTuple):
    """A node's scaled gradient sums and limits. A split scores g * g / (h + l2) for each side."""

    g: int
    h: int
    count_bits: int
    count_mask: int
    min_rows: int
    min_h: float
    l2: float
    score: float  # without a split
    noise: float  # the score that one more branch gains by chance


@inline
def _score(node: NodeSums, left_g: int, left_h: int, direction: float) -> float:
    """0 for a split that is not allowed. It has no branch, so that a loop over it vectorises."""
    n_left, n_right = left_h & node.count_mask, (node.h - left_h) & node.count_mask
    g, rest_g = to_float(left_g), to_float(node.g - left_g)
    h, rest_h = to_float(left_h - n_left), to_float(node.h - left_h - n_right)
    allowed = (min(n_left, n_right) >= node.min_rows) & (min(h, rest_h) >= node.min_h)
    left, right = g * (rest_h + node.l2), rest_g * (h + node.l2)
    allowed &= direction * (left - right) >= 0  # a leaf's value is -g / (h + l2)
    score = (g * left + rest_g * right) / ((h + node.l2) * (rest_h + node.l2))
    return score if allowed else 0.0


@inline
def _keep_best(
    best: Any, gain: float, node: NodeSums, column: int, left_g: int, left_h: int
) -> bool:
    if gain <= best["gain"] or gain <= _ROUNDING * node.score:
        return False
    best["gain"], best["column"], best["left_g"], best["left_h"] = gain, column, left_g, left_h
    return True


@inline
def _is_left_larger(node: NodeSums, left_h: int) -> bool:
    return 2 * (left_h & node.count_mask) >= node.h & node.count_mask


@inline
def _best_of_all(
    node: NodeSums, sums: Array, less_g: int, less_h: int, direction: float, gains: Array
) -> float:
    top = np.int64(0)
    for i in range(len(sums) >> 1):
        score = gains[i] = _score(node, sums[2 * i] - less_g, sums[2 * i + 1] - less_h, direction)
        top = max(top, np.float64(score).view(np.int64))
    return np.int64(top).view(np.float64)


@inline
def _may_gain(node: NodeSums, sums: Array, less_g: int, less_h: int, least: float) -> bool:
    """Whether any of these splits may gain more than `least`. Most columns have none that does.

    A split scores e * e * H / (h * (H - h)) more than the two sides would with one value, where e
    is the left side's gradient beyond its share. Tested so, it needs no division and no maximum.
    """
    l2 = node.l2 / (node.count_mask + 1)
    total = high_bits(node.h, node.count_bits) + 2 * l2
    mean = node.g / total
    needed = (least + node.score * (1 - _ROUNDING / 2)) * (node.count_mask + 1) - node.g * mean
    needed *= (1 - _MARGIN) / total
    signs = np.int64(0)
    for i in range(len(sums) >> 1):
        h = small_to_float(high_bits(sums[2 * i + 1] - less_h, node.count_bits)) + l2
        excess = to_float(sums[2 * i] - less_g) - mean * h
        signs |= np.float64(needed * h * (total - h) - excess * excess).view(np.int64)
    return bool(signs < 0)


@inline
def _bin_of_row(node: NodeSums, sums: Array, index: int) -> int:
    """The bin of the row at this place in the bins' order, or the last bin if there is none."""
    start, length = 0, len(sums) >> 1
    while length > 1:
        half = length >> 1
        start += half * (sums[2 * (start + half) - 1] & node.count_mask <= index)
        length -= half
    return start


@inline
def _drawn_bin(node: NodeSums, sums: Array, chance: float) -> int:
    """The bin of a row drawn at random from those that have a value."""
    n_missing = sums[1] & node.count_mask
    index = n_missing + int(chance * ((node.h & node.count_mask) - n_missing))
    start, last = _bin_of_row(node, sums, index), (len(sums) >> 1) - 1
    return start - (start > 1 and (start == last or sums[2 * start + 1] == node.h))


@inline
def _allowed_bins(node: NodeSums, sums: Array, n_right: int) -> tuple[int, int]:
    """The range of last left bins that leave both sides enough rows. `n_right` go right anyway."""
    first = _bin_of_row(node, sums, n_right + node.min_rows - 1)
    beyond = n_right + (node.h & node.count_mask) - node.min_rows
    return max(first, 1), _bin_of_row(node, sums, beyond) + (beyond >= node.h & node.count_mask)


@inline
def try_thresholds(
    node: NodeSums,
    sums: Array,
    column: int,
    direction: float,
    n_drawn: int,
    seed: int,
    local: ThreadState,
    best: Any,
) -> bool:
    """Returns false if no cut leaves both sides enough rows, here or in any node below."""
    has_missing, is_live = sums[1] != 0, False
    for missing_right in range(1 + has_missing):
        less_g, less_h = sums[0] * missing_right, sums[1] * missing_right
        at, score = 0, 0.0
        if 0 < 2 * n_drawn < (len(sums) >> 1) - 2:
            is_live = True
            for draw in range(n_drawn):
                drawn = max(_drawn_bin(node, sums, uniform(seed, column << 8 | draw)), 1)
                g, h = sums[2 * drawn] - less_g, sums[2 * drawn + 1] - less_h
                drawn_score = _score(node, g, h, direction)
                at, score = (drawn, drawn_score) if drawn_score > score else (at, score)
        else:
            first, stop = _allowed_bins(node, sums, less_h & node.count_mask)
            allowed, is_live = sums[2 * first : 2 * stop], is_live | (first < stop)
            if first >= stop or not _may_gain(node, allowed, less_g, less_h, best["gain"]):
                continue
            score = _best_of_all(node, allowed, less_g, less_h, direction, local.gains)
            if score - node.score > best["gain"]:
                while local.gains[at] < score:
                    at += 1
                at += first
        left_h = sums[2 * at + 1] - less_h
        if _keep_best(best, score - node.score, node, column, sums[2 * at] - less_g, left_h):
            # A missing value that the node never saw follows the larger child.
            goes_right = missing_right if has_missing else not _is_left_larger(node, left_h)
            best["bin"], best["missing_right"] = at, goes_right
    return is_live


@inline
def _gather_categories(node: NodeSums, sums: Array, local: ThreadState) -> tuple[int, int]:
    """Note the bins that have rows, and the sums of each. Returns their number, and most rows."""
    n_present, most_rows, g, h = np.uint64(0), np.int64(0), np.int64(0), np.int64(0)
    for index in range(len(sums) >> 1):
        local.bins[n_present] = index
        local.alone[0, n_present] = sums[2 * index] - g
        local.alone[1, n_present] = sums[2 * index + 1] - h
        n_present += np.uint64(sums[2 * index + 1] != h)
        most_rows = max(most_rows, sums[2 * index + 1] - h & node.count_mask)
        g, h = sums[2 * index], sums[2 * index + 1]
    return int(np.int64(n_present)), int(most_rows)


@inline
def _rate_categories(node: NodeSums, n_present: int, local: ThreadState) -> float:
    """Give each category a sort key: its mean gradient, shrunk towards the node's.

    Returns the gain of a branch for each, which no two branches exceed.
    """
    mean, spread = node.g / np.float64(node.h), 0.0
    prior = _CATEGORY_PRIOR * np.float64(node.h) / (node.h & node.count_mask)
    for i in range(n_present):
        h = np.float64(local.alone[1, i])
        excess = local.alone[0, i] - mean * h
        local.gains[i] = excess * excess / (h + node.min_h)
        # As an integer of the same order, with the place in its last byte so that none are equal.
        bits = np.int64(np.float32(excess / (h + prior)).view(np.int32))
        local.keys[i] = (bits ^ (bits >> 31 & _LARGEST_KEY)) & -MOST_BINS | i
    for i in range(n_present):
        spread += local.gains[i]
    return spread


@inline
def _sort_categories(n_present: int, local: ThreadState) -> None:
    """Sort without a branch, by counting the lower keys. Then accumulate in that order."""
    local.keys[n_present : n_present + LANES] = _LARGEST_KEY
    for i in range(n_present):
        rank = 0
        for start in range(0, n_present, LANES):
            rank += count_below(local.keys, start, local.keys[i])
        local.order[np.uint64(rank)] = i
    g = h = np.int64(0)
    for rank in range(n_present):
        at = np.uint64(local.order[rank])
        g, h = g + local.alone[0, at], h + local.alone[1, at]
        local.in_order[2 * rank], local.in_order[2 * rank + 1] = g, h


@subroutine
def try_categories(
    node: NodeSums, sums: Array, column: int, guard: int, local: ThreadState, best: Any
) -> bool:
    """Returns false if one category has too many of the rows for any split, here or below."""
    n_present, most_rows = _gather_categories(node, sums, local)
    if most_rows + node.min_rows > node.h & node.count_mask:
        return False
    spread = _rate_categories(node, n_present, local)
    # Many categories can fit anything, so they keep only the part of their gain beyond chance.
    real = 1 - (n_present - 1) * node.noise / spread if n_present > guard and spread else 1.0
    if spread * real <= best["gain"]:
        return True
    _sort_categories(n_present, local)
    score, last = _best_of_all(node, local.in_order[: 2 * n_present], 0, 0, 0.0, local.gains), 0
    while local.gains[last] < score:
        last += 1
    gain = min(score - node.score, spread) * real
    if _keep_best(best, gain, node, column, local.in_order[2 * last], local.in_order[2 * last + 1]):
        # A category that the node never saw follows the larger child.
        default, bits = int(not _is_left_larger(node, best["left_h"])), best["goes_right"]
        for i in range(MOST_BINS // 8):
            bits[i] = 255 * default
        for rank in range(n_present):
            index = local.bins[local.order[rank]]
            bits[index >> 3] ^= (int(rank > last) ^ default) << (index & 7)
    return True
