"""Work on several numbers at once, where numba does not find the way by itself.

The operations use LLVM's portable vectors, and so suit whatever processor compiles them.
"""

import math

import numpy as np

from treeport.trees.compiled import Array, compiled_as
from treeport.trees.numba_internals import cache_prefetch, pair_add, vector_add, vector_count_below

LANES = 32
CACHE_LINE = 8  # in float64


@compiled_as(vector_add(4))
def add_four(sums: Array, at: int, terms: Array, start: int) -> None:
    """Both arrays must be contiguous float64."""
    sums[at : at + 4] += terms[start : start + 4]


@compiled_as(vector_count_below(LANES))
def count_below(keys: Array, start: int, key: int) -> int:
    """The keys must be contiguous int32."""
    return int(np.count_nonzero(keys[start : start + LANES] < key))


def from_boundary(room: Array, step: int) -> Array:
    """The room from its first place whose address is a multiple of `step` items."""
    return room[-(room.ctypes.data // room.itemsize) % step :]


def empty_aligned(shape: tuple[int, ...]) -> Array:
    """Room for float64 that begins on a cache line, so that no vector lies across two."""
    size = math.prod(shape)
    return from_boundary(np.empty(size + CACHE_LINE), CACHE_LINE)[:size].reshape(shape)


@compiled_as(pair_add)
def add_pair(sums: Array, at: int, first: int, second: int) -> None:
    """The sums must be contiguous int64."""
    sums[at : at + 2] += (first, second)


@compiled_as(cache_prefetch)
def prefetch(array: Array, at: int) -> None:
    """Start to bring this place of a contiguous array into the cache."""
