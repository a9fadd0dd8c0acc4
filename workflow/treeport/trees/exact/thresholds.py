"""The exact best threshold of a numeric column, mostly without sorting it.

The rows are tallied into bins by rank, and the cuts between bins are tried. A bin that could
still hide a better cut becomes a segment and is searched in the same way; all others are
dropped. A segment is finished when each bin holds one rank, or when it is small and gets sorted.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import MISSING, Ranks, rank_at
from treeport.trees.exact.criteria import (
    SQUARED,
    NodeStats,
    SideSums,
    add_row,
    as_squared,
    gain_of,
    is_allowed,
    may_reach,
    start_side,
    tally_ranks,
    with_row,
    with_tally,
)
from treeport.trees.exact.workspace import (
    ABOVE,
    BELOW,
    MAX_BINS,
    ROWS,
    SMALL,
    SMALL_BITS,
    SUMS,
    WEIGHT,
    BinScratch,
    NodeRows,
)
from treeport.trees.simd import LANES, count_below

NO_CUT, CONSTANT = -1, -2
POSITION = 0xFFFFFFFF  # the low half of a key
_ROWS_PER_BIN = 8
_LAST_INT32 = 2**31 - 1


class Cutpoint(NamedTuple):
    gain: float  # without a cut: the gain to beat
    rank: int  # the highest that goes left, NO_CUT or CONSTANT
    missing_left: int
    left_weight: float


@inline
def _bar(node: NodeStats, best: Cutpoint) -> float:
    """The gain to beat. A tie goes to an earlier column, or within a column to the lower cut."""
    return best.gain + (node.tolerance if best.rank < 0 else -node.tolerance)


@inline
def _better(node: NodeStats, best: Cutpoint, candidate: Cutpoint) -> Cutpoint:
    """The winner, given that `candidate` has reached the bar."""
    lower = 2 * candidate.rank + candidate.missing_left < 2 * best.rank + best.missing_left
    wins = candidate.gain > best.gain + node.tolerance or best.rank < 0 or lower
    return candidate if wins else best


@inline
def _push(
    bins: BinScratch, at: int, start: int, stop: int, low: int, high: int, missing_left: int
) -> None:
    segment = bins.segments[at]
    segment["start"], segment["stop"], segment["missing_left"] = start, stop, missing_left
    segment["low"], segment["high"] = low, high


@inline
def _sort_small(keys: Array, low: int, short: Array, ordered: Array) -> None:
    """A key's place is the number of smaller ones. Vectors count those without a branch."""
    for j in range(LANES):
        short[len(keys) + j] = _LAST_INT32
    for j in range(len(keys)):
        short[j] = ((keys[j] >> 32) - low) << SMALL_BITS | j
    for j in range(len(keys)):
        index = count_below(short, 0, short[j])
        for start in range(LANES, SMALL, LANES):
            if start < len(keys):
                index += count_below(short, start, short[j])
        ordered[np.uint32(index)] = keys[j]
    ordered[len(keys)] = -1


@inline
def _note_cut(
    node: NodeStats, bins: BinScratch, at: int, side: SideSums, is_cut: bool, top: float
) -> float:
    """Returns the highest gain so far. To branch on that in the scans would often mispredict."""
    gain = gain_of(node, side)
    gain = gain if is_cut & is_allowed(node, side) else -np.inf
    bins.gains[at], bins.left_weights[at] = gain, side.weight
    return gain if gain > top else top


@inline
def _first_to_reach(node: NodeStats, bins: BinScratch, best: Cutpoint, top: float) -> int:
    """The first noted cut that is as good as `top`, or -1 if that does not reach the bar."""
    bar = _bar(node, best)
    if not top > bar:
        return -1
    at, bar = 0, max(bar, top - node.tolerance)
    while not bins.gains[at] >= bar:
        at += 1
    return at


@inline
def _scan_sorted(
    node: NodeStats,
    rows: NodeRows,
    bins: BinScratch,
    n_keys: int,
    side: SideSums,
    missing_left: int,
    best: Cutpoint,
) -> Cutpoint:
    ordered, top = bins.spare, -np.inf
    for j in range(n_keys - (side.n_rows + n_keys == node.n_rows)):
        side = with_row(node, side, bins.left, rows, ordered[j] & POSITION)
        top = _note_cut(node, bins, j, side, ordered[j] >> 32 != ordered[j + 1] >> 32, top)
    at = _first_to_reach(node, bins, best, top)
    if at < 0:
        return best
    candidate = Cutpoint(bins.gains[at], ordered[at] >> 32, missing_left, bins.left_weights[at])
    return _better(node, best, candidate)


@inline
def _bin_shift(n_keys: int, span: int) -> int:
    """How many low bits of a rank to ignore."""
    if span < min(n_keys, MAX_BINS):
        return 0
    shift, n_bins = 0, min(max(n_keys // _ROWS_PER_BIN, 2), MAX_BINS)
    while span >> shift >= n_bins:
        shift += 1
    return shift


@inline
def _tally_keys(
    node: NodeStats, rows: NodeRows, tallies: Array, keys: Array, low: int, span: int, shift: int
) -> None:
    tallies[: ((span >> shift) + 1) * node.width] = 0.0
    origin, drop = low << 32, 32 + shift
    for j in range(len(keys)):
        add_row(node, tallies, ((keys[j] - origin) >> drop) * node.width, rows, keys[j] & POSITION)


@inline
def _scan_bins(
    node: NodeStats,
    rows: NodeRows,
    bins: BinScratch,
    side: SideSums,
    at: int,
    shift: int,
    best: Cutpoint,
) -> Cutpoint:
    segment = bins.segments[at]
    low, missing_left = segment["low"], segment["missing_left"]
    top = -np.inf
    for index in range(((segment["high"] - low) >> shift) + 1):
        side = with_tally(node, side, bins.left, rows.total, bins.tallies, index * node.width)
        top = _note_cut(node, bins, index, side, True, top)
    index = _first_to_reach(node, bins, best, top)
    if index < 0:
        return best
    rank = low + ((index + 1) << shift) - 1
    candidate = Cutpoint(bins.gains[index], rank, missing_left, bins.left_weights[index])
    return _better(node, best, candidate)


@inline
def _note_side(node: NodeStats, side: SideSums, bins: BinScratch, at: int) -> None:
    before = bins.before[at * node.width :]
    before[ROWS], before[WEIGHT] = side.n_rows, side.weight
    before[BELOW], before[ABOVE] = 0.0, side.left_sum
    if node.criterion != SQUARED:
        for slot in range(SUMS, node.width):
            before[slot] = bins.left[slot]


@inline
def _queue_promising(
    node: NodeStats, rows: NodeRows, bins: BinScratch, keys: Array, at: int, shift: int, bar: float
) -> int:
    """Replace the segment `at` by those of its bins that may reach `bar`. Returns the new top."""
    segment = bins.segments[at]
    start, missing_left = segment["start"], segment["missing_left"]
    low, high = segment["low"], segment["high"]
    side, kept = start_side(node, bins.left, rows.total, bins.before, at * node.width), 0
    for index in range(((high - low) >> shift) + 1):
        tally = index * node.width
        bins.cursors[index] = -1
        is_promising = may_reach(node, side, bins.left, rows.total, bins.tallies, tally, bar)
        if is_promising and bins.tallies[tally + ROWS] > 1:
            first, stop = low + (index << shift), kept + int(bins.tallies[tally + ROWS])
            last = first + (1 << shift) - 1
            _push(bins, at, start + kept, start + stop, first, last, missing_left)
            _note_side(node, side, bins, at)
            bins.cursors[index], at, kept = kept, at + 1, stop
        side = with_tally(node, side, bins.left, rows.total, bins.tallies, tally)
    if kept:
        # Few rows are kept, so first filter without a branch, and only then group by bin.
        origin, drop, n_kept = low << 32, 32 + shift, 0
        for j in range(len(keys)):
            key = bins.spare[np.uint32(n_kept)] = keys[j]
            n_kept += bins.cursors[np.uint32((key - origin) >> drop)] >= 0
        for j in range(kept):
            home = np.uint32((bins.spare[j] - origin) >> drop)
            keys[np.uint32(bins.cursors[home])] = bins.spare[j]
            bins.cursors[home] += 1
    return at


@inline
def _rank_range(keys: Array, n_keys: int) -> tuple[int, int]:
    """The lowest and highest rank. This loop vectorises only if it is not part of another."""
    low = high = keys[0]
    for j in range(n_keys):
        low, high = min(low, keys[j]), max(high, keys[j])
    return low >> 32, high >> 32


@inline
def _queue_around_missing(node: NodeStats, rows: NodeRows, bins: BinScratch, high: int) -> None:
    """Queue the rows that have a value twice: with missing values on the right, and on the left."""
    bins.before[node.width : 2 * node.width] = 0.0
    n_values, n_missing = 0, 0
    for j in range(node.n_rows):
        key = bins.keys[j]
        bins.keys[np.uint32(n_values)] = bins.spare[np.uint32(n_missing)] = key
        n_values, n_missing = n_values + (key >> 32 != MISSING), n_missing + (key >> 32 == MISSING)
    for j in range(n_missing):
        add_row(node, bins.before, node.width, rows, bins.spare[j] & POSITION)
    low, again = _rank_range(bins.keys, n_values)[0], bins.keys[n_values:]
    for j in range(n_values):
        again[j] = bins.keys[j]
    _push(bins, 0, 0, n_values, low, high, 0)
    _push(bins, 1, n_values, 2 * n_values, low, high, 1)


@inline
def _queue_column(
    node: NodeStats, rows: NodeRows, bins: BinScratch, ranks: Ranks, members: Array
) -> int:
    """Returns the number of segments, which is 0 if the column is constant."""
    for i in range(len(members)):
        bins.keys[i] = rank_at(ranks, members[i]) << 32 | i
    low, high = _rank_range(bins.keys, len(members))
    if low == MISSING != high:
        _queue_around_missing(node, rows, bins, high)
        return 2
    _push(bins, 0, 0, len(members), low, high, 0)
    return int(low != high)


@inline
def _tally_column(
    node: NodeStats, rows: NodeRows, bins: BinScratch, ranks: Ranks, members: Array, highest: int
) -> int:
    """As `_queue_column`, for a column whose few ranks can be the bins. It needs no keys."""
    bins.tallies[: (highest + 1) * node.width] = 0.0
    tally_ranks(node, rows, bins.tallies, ranks, highest + 1, members)
    _push(bins, 0, 0, 0, 0, highest, 0)
    return int(bins.tallies[rank_at(ranks, members[0]) * node.width + ROWS] < len(members))


@inline
def _search(
    node: NodeStats,
    rows: NodeRows,
    bins: BinScratch,
    ranks: Ranks,
    few_ranks: int,
    members: Array,
    floor: float,
) -> Cutpoint:
    bin_cost = node.width - SUMS - 1  # in rows: scanning a bin takes a step for each class
    is_tallied = 0 < few_ranks * bin_cost <= len(members) + 2
    bins.before[: node.width] = 0.0
    if is_tallied:
        waiting = _tally_column(node, rows, bins, ranks, members, few_ranks)
    else:
        waiting = _queue_column(node, rows, bins, ranks, members)
    best, has_missing = Cutpoint(floor, NO_CUT if waiting else CONSTANT, 0, 0.0), waiting == 2
    while waiting:
        waiting -= 1
        segment, shift = bins.segments[waiting], 0
        keys, span = bins.keys[segment["start"] : segment["stop"]], segment["high"] - segment["low"]
        side = start_side(node, bins.left, rows.total, bins.before, waiting * node.width)
        if not is_tallied:
            if len(keys) <= min(SMALL, span * bin_cost) and span < _LAST_INT32 >> SMALL_BITS:
                _sort_small(keys, segment["low"], bins.short, bins.spare)
                missing_left = segment["missing_left"]
                best = _scan_sorted(node, rows, bins, len(keys), side, missing_left, best)
                continue
            shift = _bin_shift(len(keys), span)
            _tally_keys(node, rows, bins.tallies, keys, segment["low"], span, shift)
        best = _scan_bins(node, rows, bins, side, waiting, shift, best)
        if shift:
            bar = _bar(node, best) - node.tolerance  # the bound has its own rounding
            waiting = _queue_promising(node, rows, bins, keys, waiting, shift, bar)
    # If the node had no missing value, a later one follows the larger child.
    missing_left = best.missing_left if has_missing else int(2 * best.left_weight >= node.weight)
    return Cutpoint(best.gain, best.rank, missing_left, best.left_weight)


@inline
def best_cut(
    node: NodeStats,
    rows: NodeRows,
    bins: BinScratch,
    ranks: Ranks,
    few_ranks: int,
    members: Array,
    floor: float,
) -> Cutpoint:
    """The column's best cut, if it gains more than `floor`."""
    if node.criterion == SQUARED:  # compiled apart, so that its loops hold nothing of the others
        return _search(as_squared(node), rows, bins, ranks, few_ranks, members, floor)
    return _search(node, rows, bins, ranks, few_ranks, members, floor)
