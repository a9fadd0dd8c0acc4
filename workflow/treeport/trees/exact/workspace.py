"""The exact grower's parameters and scratch memory."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.encode import Encoded, room_for_ranks
from treeport.trees.simd import CACHE_LINE, LANES, empty_aligned, from_boundary

# A tally describes some rows: how many, their weight, then the sums that criteria.py explains.
ROWS, WEIGHT, SUMS = 0, 1, 2
BELOW, ABOVE, ROW_WIDTH = 2, 3, 4
MAX_BINS = 512
SMALL_BITS = 7
SMALL = 1 << SMALL_BITS  # up to this many rows, sorting them beats binning them
THINNING = 8  # a node is copied once it has this many times fewer rows than its table
_CACHE_BYTES = 1 << 19

# A node that waits to be grown. `constant` marks those of the first 63 columns that cannot vary.
_PENDING_FIELDS = "node", "start", "stop", "depth", "seed", "constant", "copy_start", "copy_stop"
PENDING = np.dtype([(name, "i8") for name in _PENDING_FIELDS])
# Rows of one column that wait to be searched: their place among the keys, and their ranks.
SEGMENT = np.dtype([(name, "i8") for name in ("start", "stop", "low", "high", "missing_left")])
# Each round of binning uses up bits of a 32-bit rank, which bounds the segments that can wait.
_MAX_SEGMENTS = 5 * MAX_BINS


class GrowerParams(NamedTuple):
    entropy: bool  # else Gini for classes, and squared error for numbers
    many_way: bool
    gain_ratio: bool
    max_depth: int
    min_samples_split: int
    min_samples_leaf: int
    min_weight_leaf: float
    min_gain: float  # fall in weight times impurity
    max_features: int
    shuffle_columns: bool
    category_guard: int


class NodeRows(NamedTuple):
    """The rows of the node in hand, in the form that tallies add up."""

    tallies: Array  # of ROW_WIDTH, one for each row
    target: Array
    slot: Array  # where a tally sums the row's class
    total: Array  # the weight of each class, by slot
    slot_of_class: Array


class BinScratch(NamedTuple):
    """Scratch memory for the search for a numeric column's threshold."""

    keys: Array  # rank << 32 | position in the node
    spare: Array
    short: Array  # the keys of a small segment, in 32 bits
    tallies: Array
    gains: Array  # of the cut after each bin or sorted row
    left_weights: Array
    cursors: Array
    left: Array
    segments: Array
    before: Array  # for each segment, the tally of the rows to its left


class LevelScratch(NamedTuple):
    """Scratch memory for the search over a column's categories."""

    tallies: Array  # by rank; all zero between searches
    key: Array  # by rank
    present: Array  # the ranks that the node's rows have
    left: Array
    branch: Array  # by rank, for the best split so far
    chosen: Array  # that split's ranks; the last entry counts them


class RowCopies(NamedTuple):
    """Copies of the rows of some nodes. See row_copies.py."""

    ranks: Array
    target: Array
    weights: Array
    rows: Array  # their numbers in the whole table
    cached_rows: int  # a table of this many stays in the cache, and needs no copies


class Workspace(NamedTuple):
    rows: NodeRows
    bins: BinScratch
    levels: LevelScratch
    copies: RowCopies
    members: Array  # row numbers; each node owns a stretch
    edges: Array  # where the rows of each child start
    pending: Array
    neighbours: Array  # for each node, the two rows between which its threshold lies
    columns: Array  # the order in which to try them
    swaps: Array
    candidates: Array  # each column's gain and intrinsic value, for the gain ratio
    guarded: Array


def allocate(data: Encoded) -> Workspace:
    """One thread's memory, for the worst case. Pages that are never touched cost nothing."""
    n_rows, n_columns = data.X.shape
    n_copies = n_rows // (THINNING - 1)
    width = SUMS + max(data.n_classes, 2)
    n_ranks = int(data.n_levels.max()) + 2

    def integers(length: int) -> Array:
        return np.empty(length, np.int64)

    row_tallies = empty_aligned((n_rows * ROW_WIDTH,))
    row_tallies[ROWS::ROW_WIDTH] = 1.0
    level_tallies = np.zeros(max(n_ranks, MAX_BINS) * width + CACHE_LINE)
    return Workspace(
        NodeRows(
            tallies=row_tallies,
            target=np.empty(n_rows),
            slot=np.empty(n_rows, np.uint32),
            total=np.empty(width),
            slot_of_class=np.empty(width, np.uint32),
        ),
        BinScratch(
            keys=integers(2 * n_rows),
            spare=integers(n_rows + 1),
            short=np.empty(SMALL + LANES, np.int32),
            tallies=empty_aligned((MAX_BINS * width,)),
            gains=np.empty(MAX_BINS),
            left_weights=np.empty(MAX_BINS),
            cursors=integers(MAX_BINS),
            left=np.empty(width),
            segments=np.empty(_MAX_SEGMENTS, SEGMENT),
            before=np.empty(_MAX_SEGMENTS * width),
        ),
        LevelScratch(
            tallies=from_boundary(level_tallies, CACHE_LINE),
            key=np.empty(n_ranks),
            present=integers(n_ranks),
            left=np.empty(width),
            branch=integers(n_ranks),
            chosen=integers(n_ranks),
        ),
        RowCopies(
            ranks=room_for_ranks(data.extents, n_copies),
            target=np.empty(n_copies),
            weights=np.empty(n_copies),
            rows=np.empty(n_copies, np.uint32),
            cached_rows=_CACHE_BYTES // int(data.extents["n_bytes"].sum() + 16),
        ),
        members=np.empty(n_rows + 1, np.uint32),
        edges=integers(n_ranks + 1),
        pending=np.empty(n_rows + 1, PENDING),
        neighbours=np.empty((2 * n_rows, 2), np.uint32),
        columns=np.arange(n_columns, dtype=np.int64),
        swaps=integers(n_columns),
        candidates=np.empty((n_columns, 2)),
        guarded=np.empty(n_columns, np.bool_),
    )
