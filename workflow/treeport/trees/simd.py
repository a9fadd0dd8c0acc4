"""SIMD operations, for loops that numba does not vectorise by itself.

The operations use LLVM's portable vectors, and so suit whatever processor compiles them.
"""

import math

import numpy as np

from treeport.trees import numba_internals as intrinsics
from treeport.trees.compiled import Array, compiled_as
from treeport.trees.numba_internals import BYTE_STRIP_WIDTH, STRIP_WIDTH

LANES = 32
CACHE_LINE = 8  # in float64


@compiled_as(intrinsics.vector_add(4))
def add_four(sums: Array, at: int, terms: Array, start: int) -> None:
    """Both arrays must be contiguous float64."""
    sums[at : at + 4] += terms[start : start + 4]


@compiled_as(intrinsics.vector_add(2))
def add_two(sums: Array, at: int, terms: Array, start: int) -> None:
    sums[at : at + 2] += terms[start : start + 2]


@compiled_as(intrinsics.unaligned_load)
def load_word(cells: Array, at: int) -> int:
    """The number in four of these contiguous bytes, the lowest first."""
    return int(cells[at : at + 4].view("<u4")[0])


@compiled_as(intrinsics.unaligned_store)
def store_word(cells: Array, at: int, word: int) -> None:
    cells[at : at + 4].view("<u4")[0] = word


@compiled_as(intrinsics.bit_reverse)
def reversed_bits(bits: np.uint64) -> np.uint64:
    return np.uint64(int(f"{bits:064b}"[::-1], 2))


@compiled_as(intrinsics.vector_count_below(LANES))
def count_below(keys: Array, start: int, key: int) -> int:
    """The keys must be contiguous int32."""
    return int(np.count_nonzero(keys[start : start + LANES] < key))


@compiled_as(intrinsics.strip_load)
def load_strip(array: Array, at: int) -> Array:
    """Some contiguous float64. `plus` and `times` work on all of them at once."""
    return array[at : at + STRIP_WIDTH].copy()


@compiled_as(intrinsics.strip_store)
def store_strip(array: Array, at: int, strip: Array) -> None:
    array[at : at + STRIP_WIDTH] = strip


@compiled_as(intrinsics.strip_operation("fadd"))
def plus(first: Array | float, second: Array | float) -> Array:
    return np.add(first, second)


@compiled_as(intrinsics.strip_operation("fmul"))
def times(first: Array | float, second: Array | float) -> Array:
    return np.multiply(first, second)


@compiled_as(intrinsics.strip_select)
def where(flags: Array, first: Array | float, second: Array | float) -> Array:
    return np.where(flags > 0, first, second)


@compiled_as(intrinsics.byte_strip_zeros)
def zero_bytes() -> Array:
    """A strip of bytes, which a kernel holds in registers."""
    return np.zeros(BYTE_STRIP_WIDTH, np.uint8)


@compiled_as(intrinsics.byte_strip_store)
def store_bytes(array: Array, strip: Array) -> None:
    array[:BYTE_STRIP_WIDTH] = strip


@compiled_as(intrinsics.byte_strip_relabel)
def relabelled(
    labels: Array, keys: Array, start: int, mask: int, bar: int, old: int, new: int
) -> Array:
    """The strip with `new` for each `old` whose key passes. The keys must be contiguous int8."""
    passes = keys[start : start + BYTE_STRIP_WIDTH] & mask > bar
    return np.where(passes & (labels == old), new, labels)


def from_boundary(room: Array, step: int) -> Array:
    """The array from its first item whose address is a multiple of `step` items."""
    return room[-(room.ctypes.data // room.itemsize) % step :]


def empty_aligned(shape: tuple[int, ...]) -> Array:
    """A float64 array that begins on a cache line, so that no vector lies across two."""
    size = math.prod(shape)
    return from_boundary(np.empty(size + CACHE_LINE), CACHE_LINE)[:size].reshape(shape)


@compiled_as(intrinsics.pair_add)
def add_pair(sums: Array, at: int, first: int, second: int) -> None:
    """The sums must be contiguous int64."""
    sums[at : at + 2] += (first, second)


@compiled_as(intrinsics.cache_prefetch)
def prefetch(array: Array, at: int) -> None:
    """Start to bring this place of a contiguous array into the cache."""
