"""The best split of one column, from its cumulative histogram."""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.boost.bins import MOST_BINS
from treeport.trees.boost.workspace import Own
from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.sampling import uniform
from treeport.trees.simd import LANES, count_below

_ROUNDING = 1e-11  # of the node's own score; a smaller gain is none
_CATEGORY_PRIOR = 10  # rows
_LARGEST_KEY = 2**31 - 1


class Node(NamedTuple):
    """In the integers' units. A split's score is the sum over its sides of g * g / (h + l2)."""

    g: int
    h: int
    count_mask: int
    min_rows: int
    min_h: float
    l2: float
    score: float  # without a split
    noise: float  # the score that one more branch gains by chance


@inline
def _score(node: Node, left_g: int, left_h: int, direction: float) -> float:
    """0 for a split that is not allowed. It has no branch, so that a loop over it vectorises."""
    n_left, n_right = left_h & node.count_mask, (node.h - left_h) & node.count_mask
    g, rest_g = np.float64(left_g), np.float64(node.g - left_g)
    h, rest_h = np.float64(left_h - n_left), np.float64(node.h - left_h - n_right)
    allowed = (min(n_left, n_right) >= node.min_rows) & (min(h, rest_h) >= node.min_h)
    left, right = g * (rest_h + node.l2), rest_g * (h + node.l2)
    allowed &= direction * (left - right) >= 0  # a leaf's value is -g / (h + l2)
    score = (g * left + rest_g * right) / ((h + node.l2) * (rest_h + node.l2))
    return score if allowed else 0.0


@inline
def _offer(best: Any, gain: float, node: Node, column: int, left_g: int, left_h: int) -> bool:
    if gain <= best["gain"] or gain <= _ROUNDING * node.score:
        return False
    best["gain"], best["column"], best["left_g"], best["left_h"] = gain, column, left_g, left_h
    return True


@inline
def _is_left_larger(node: Node, left_h: int) -> bool:
    return 2 * (left_h & node.count_mask) >= node.h & node.count_mask


@inline
def _best_of_all(
    node: Node, sums: Array, less_g: int, less_h: int, direction: float, gains: Array
) -> float:
    top = np.int64(0)
    for i in range(len(sums) >> 1):
        score = gains[i] = _score(node, sums[2 * i] - less_g, sums[2 * i + 1] - less_h, direction)
        top = max(top, np.float64(score).view(np.int64))
    return np.int64(top).view(np.float64)


@inline
def _drawn_bin(node: Node, sums: Array, chance: float) -> int:
    """The bin of a row drawn at random from those that have a value."""
    n_missing = sums[1] & node.count_mask
    place = n_missing + int(chance * ((node.h & node.count_mask) - n_missing))
    start, length = 0, len(sums) >> 1
    while length > 1:
        half = length >> 1
        start += half * (sums[2 * (start + half) - 1] & node.count_mask <= place)
        length -= half
    last = (len(sums) >> 1) - 1
    return start - (start > 1 and (start == last or sums[2 * start + 1] == node.h))


@inline
def offer_threshold(
    node: Node,
    sums: Array,
    column: int,
    direction: float,
    n_drawn: int,
    seed: int,
    own: Own,
    best: Any,
) -> None:
    has_missing = sums[1] != 0
    for missing_right in range(1 + has_missing):
        less_g, less_h = sums[0] * missing_right, sums[1] * missing_right
        at, score = 0, 0.0
        if 0 < 2 * n_drawn < (len(sums) >> 1) - 2:
            for draw in range(n_drawn):
                one = max(_drawn_bin(node, sums, uniform(seed, column << 8 | draw)), 1)
                own_score = _score(
                    node, sums[2 * one] - less_g, sums[2 * one + 1] - less_h, direction
                )
                at, score = (one, own_score) if own_score > score else (at, score)
        else:
            score = _best_of_all(node, sums[2:], less_g, less_h, direction, own.gains)
            if score - node.score > best["gain"]:
                while own.gains[at] < score:
                    at += 1
                at += 1
        left_h = sums[2 * at + 1] - less_h
        if _offer(best, score - node.score, node, column, sums[2 * at] - less_g, left_h):
            # A missing value that the node never saw follows the larger child.
            goes_right = missing_right if has_missing else not _is_left_larger(node, left_h)
            best["bin"], best["missing_right"] = at, goes_right


@inline
def _gather_categories(sums: Array, own: Own) -> int:
    """Note the bins that have rows, and the sums of each alone. Returns their number."""
    n_present, g, h = np.uint64(0), np.int64(0), np.int64(0)
    for place in range(len(sums) >> 1):
        own.bins[n_present] = place
        own.alone[0, n_present], own.alone[1, n_present] = (
            sums[2 * place] - g,
            sums[2 * place + 1] - h,
        )
        n_present += np.uint64(sums[2 * place + 1] != h)
        g, h = sums[2 * place], sums[2 * place + 1]
    return int(np.int64(n_present))


@inline
def _rate_categories(node: Node, n_present: int, own: Own) -> float:
    """Key each by its gradient, which a few rows move only a little.

    Returns the gain of a branch for each, which no two branches exceed.
    """
    mean, spread = node.g / np.float64(node.h), 0.0
    prior = _CATEGORY_PRIOR * np.float64(node.h) / (node.h & node.count_mask)
    for i in range(n_present):
        h = np.float64(own.alone[1, i])
        excess = own.alone[0, i] - mean * h
        own.gains[i] = excess * excess / (h + node.min_h)
        # As an integer of the same order, with the place in its last byte so that none are equal.
        bits = np.int64(np.float32(excess / (h + prior)).view(np.int32))
        own.keys[i] = (bits ^ (bits >> 31 & _LARGEST_KEY)) & -MOST_BINS | i
    for i in range(n_present):
        spread += own.gains[i]
    return spread


@inline
def _sort_categories(n_present: int, own: Own) -> None:
    """By counting the lower keys, which takes no branch. Then add the sums up in that order."""
    own.keys[n_present : n_present + LANES] = _LARGEST_KEY
    for i in range(n_present):
        rank = 0
        for start in range(0, n_present, LANES):
            rank += count_below(own.keys, start, own.keys[i])
        own.order[np.uint64(rank)] = i
    g = h = np.int64(0)
    for rank in range(n_present):
        at = np.uint64(own.order[rank])
        g, h = g + own.alone[0, at], h + own.alone[1, at]
        own.in_order[2 * rank], own.in_order[2 * rank + 1] = g, h


@subroutine
def offer_categories(node: Node, sums: Array, column: int, guard: int, own: Own, best: Any) -> None:
    n_present = _gather_categories(sums, own)
    spread = _rate_categories(node, n_present, own)
    # Many categories can fit anything, so they keep only the part of their gain beyond chance.
    real = 1 - (n_present - 1) * node.noise / spread if n_present > guard and spread else 1.0
    if spread * real <= best["gain"]:
        return
    _sort_categories(n_present, own)
    score, last = _best_of_all(node, own.in_order[: 2 * n_present], 0, 0, 0.0, own.gains), 0
    while own.gains[last] < score:
        last += 1
    gain = min(score - node.score, spread) * real
    if _offer(best, gain, node, column, own.in_order[2 * last], own.in_order[2 * last + 1]):
        # A category that the node never saw follows the larger child.
        usual, bits = int(not _is_left_larger(node, best["left_h"])), best["goes_right"]
        for i in range(MOST_BINS // 8):
            bits[i] = 255 * usual
        for rank in range(n_present):
            place = own.bins[own.order[rank]]
            bits[place >> 3] ^= (int(rank > last) ^ usual) << (place & 7)
