"""The exact best threshold of a numeric column, mostly without sorting it.

The rows are tallied into bins by rank, and the cuts between bins are tried. A bin that could
still hide a better cut becomes a segment and is searched in the same way; all others are
dropped. A segment is finished when each bin holds one rank, or when it is tiny and gets sorted.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.criteria import (
    ABOVE,
    BELOW,
    SQUARED,
    Node,
    Side,
    add_row,
    gain_of,
    is_allowed,
    may_reach,
    start_side,
    with_row,
    with_tally,
)
from treeport.trees.encode import GAP
from treeport.trees.workspace import MAX_BINS, ROWS, SUMS, TINY, WEIGHT, Bins, Rows

NO_CUT, CONSTANT = -1, -2
POSITION = 0xFFFFFFFF  # the low half of a key
_ROWS_PER_BIN = 4


class Cut(NamedTuple):
    gain: float  # without a cut: the gain to beat
    rank: int  # the highest that goes left, NO_CUT or CONSTANT
    gaps_left: int
    left_weight: float


@inline
def _bar(node: Node, best: Cut) -> float:
    """An earlier column keeps a tie, but this column's own best may lose one to a lower cut."""
    return best.gain + (node.tolerance if best.rank < 0 else -node.tolerance)


@inline
def _better(node: Node, best: Cut, offer: Cut) -> Cut:
    """The winner, given that `offer` has reached the bar."""
    lower = 2 * offer.rank + offer.gaps_left < 2 * best.rank + best.gaps_left
    return offer if best.rank < 0 or lower or offer.gain > best.gain + node.tolerance else best


@inline
def _push(bins: Bins, at: int, start: int, stop: int, low: int, high: int, gaps_left: int) -> None:
    segment = bins.segments[at]
    segment["start"], segment["stop"], segment["gaps_left"] = start, stop, gaps_left
    segment["low"], segment["high"] = low, high


@inline
def _scan_sorted(
    node: Node, rows: Rows, bins: Bins, keys: Array, side: Side, gaps_left: int, best: Cut
) -> Cut:
    # Counting the smaller keys takes more steps than an insertion sort, but never mispredicts.
    ordered = bins.spare
    for key in keys:
        smaller = 0
        for other in keys:
            smaller += other < key
        ordered[np.uint32(smaller)] = key
    ordered[len(keys)] = -1
    bar = _bar(node, best)
    for j in range(len(keys)):
        side = with_row(node, side, bins.left, rows, ordered[j] & POSITION)
        gain, rank = gain_of(node, side, bins.left, rows.total), ordered[j] >> 32
        if (gain >= bar) & (rank != ordered[j + 1] >> 32) & is_allowed(node, side):
            best = _better(node, best, Cut(gain, rank, gaps_left, side.weight))
            bar = _bar(node, best)
    return best


@inline
def _bin_shift(n_keys: int, span: int) -> int:
    """How many low bits of a rank to ignore."""
    if span < min(n_keys, MAX_BINS):
        return 0
    shift, n_bins = 0, min(n_keys // _ROWS_PER_BIN, MAX_BINS)
    while span >> shift >= n_bins:
        shift += 1
    return shift


@inline
def _queue_promising(
    node: Node, rows: Rows, bins: Bins, keys: Array, at: int, shift: int, bar: float
) -> int:
    """Replace the segment `at` by those of its bins that may reach `bar`. Returns the new top."""
    segment = bins.segments[at]
    start, low, high = segment["start"], segment["low"], segment["high"]
    gaps_left = segment["gaps_left"]
    side, kept = start_side(node, bins.left, bins.before[at]), 0
    for index in range(((high - low) >> shift) + 1):
        tally = bins.tallies[np.uint32(index * node.width) :]
        bins.cursors[index] = -1
        if tally[ROWS] > 1 and may_reach(node, side, bins.left, rows.total, tally, bar):
            bins.cursors[index], first = kept, low + (index << shift)
            stop = kept + int(tally[ROWS])
            _push(bins, at, start + kept, start + stop, first, first + (1 << shift) - 1, gaps_left)
            before = bins.before[at]
            before[ROWS], before[WEIGHT] = side.n_rows, side.weight
            for slot in range(SUMS, node.width):
                before[slot] = bins.left[slot]
            if node.criterion == SQUARED:
                before[BELOW], before[ABOVE] = 0.0, side.excess
            at, kept = at + 1, stop
        side = with_tally(node, side, bins.left, tally)
    if kept:
        # Few rows are kept, so first filter without a branch, and only then group by bin.
        found = 0
        for key in keys:
            bins.spare[np.uint32(found)] = key
            found += bins.cursors[np.uint32(((key >> 32) - low) >> shift)] >= 0
        for key in bins.spare[:kept]:
            home = np.uint32(((key >> 32) - low) >> shift)
            keys[bins.cursors[home]] = key
            bins.cursors[home] += 1
    return at


@inline
def _scan_bins(
    node: Node, rows: Rows, bins: Bins, keys: Array, side: Side, at: int, shift: int, best: Cut
) -> Cut:
    segment = bins.segments[at]
    low, gaps_left = segment["low"], segment["gaps_left"]
    n_bins = ((segment["high"] - low) >> shift) + 1
    bins.tallies[: n_bins * node.width] = 0.0
    for key in keys:
        add_row(bins.tallies, (((key >> 32) - low) >> shift) * node.width, rows, key & POSITION)
    bar = _bar(node, best)
    for index in range(n_bins):
        tally = bins.tallies[np.uint32(index * node.width) :]
        side = with_tally(node, side, bins.left, tally)
        gain = gain_of(node, side, bins.left, rows.total)
        if (gain >= bar) & (tally[ROWS] > 0) & is_allowed(node, side):
            rank = low + ((index + 1) << shift) - 1
            best = _better(node, best, Cut(gain, rank, gaps_left, side.weight))
            bar = _bar(node, best)
    return best


@inline
def _queue_around_gaps(node: Node, rows: Rows, bins: Bins, high: int) -> None:
    """Queue the rows that have a value twice: with the gaps to their right, and to their left."""
    gaps = bins.before[1]
    gaps[: node.width] = 0.0
    n_values, n_gaps, low = 0, 0, high
    for key in bins.keys[: node.n_rows]:
        is_gap = key >> 32 == GAP
        bins.keys[np.uint32(n_values)] = bins.spare[np.uint32(n_gaps)] = key
        n_values, n_gaps = n_values + (not is_gap), n_gaps + is_gap
        low = min(low, high if is_gap else key >> 32)
    for key in bins.spare[:n_gaps]:
        add_row(gaps, 0, rows, key & POSITION)
    for j in range(n_values):
        bins.keys[n_values + j] = bins.keys[j]
    _push(bins, 0, 0, n_values, low, high, 0)
    _push(bins, 1, n_values, 2 * n_values, low, high, 1)


@inline
def best_cut(node: Node, rows: Rows, bins: Bins, ranks: Array, members: Array, floor: float) -> Cut:
    """The column's best cut, if it gains more than `floor`."""
    low, high = POSITION, 0
    for i in range(len(members)):
        rank = np.int64(ranks[members[i]])
        bins.keys[i] = rank << 32 | i
        low, high = min(low, rank), max(high, rank)  # type: ignore[call-overload]
    if low == high:
        return Cut(floor, CONSTANT, 0, 0.0)
    bins.before[0, : node.width] = 0.0
    if low == GAP:
        _queue_around_gaps(node, rows, bins, high)
    else:
        _push(bins, 0, 0, len(members), low, high, 0)

    best, waiting = Cut(floor, NO_CUT, 0, 0.0), 1 + (low == GAP)
    while waiting:
        waiting -= 1
        segment = bins.segments[waiting]
        keys, span = bins.keys[segment["start"] : segment["stop"]], segment["high"] - segment["low"]
        side = start_side(node, bins.left, bins.before[waiting])
        if len(keys) <= TINY and 2 * span > len(keys):
            best = _scan_sorted(node, rows, bins, keys, side, segment["gaps_left"], best)
            continue
        shift = _bin_shift(len(keys), span)
        best = _scan_bins(node, rows, bins, keys, side, waiting, shift, best)
        if shift:
            bar = _bar(node, best) - node.tolerance  # the bound has its own rounding
            waiting = _queue_promising(node, rows, bins, keys, waiting, shift, bar)
    return best
