"""Conversions between int64 and float64, written so that loops over them vectorise.

With AVX2, a loop stays scalar if it has a plain conversion, since only AVX-512 has one for vectors.
These put the integer into the mantissa of a float instead.
"""

import numpy as np

from treeport.trees.compiled import inline

SMALL_BITS = 51
_ANCHOR = 1.5 * 2.0**52  # beside it, floats are whole numbers, and their bits count as they do
_ANCHOR_BITS = 0x4338000000000000
_HIGH_ANCHOR_BITS, _LOW_ANCHOR_BITS = 0x4530000080000000, 0x4330000000000000
_BOTH_ANCHORS = 2.0**84 + 2.0**63 + 2.0**52


@inline
def small_to_float(whole: int | np.int64) -> float:
    """For a number of under SMALL_BITS bits."""
    return np.int64(whole + _ANCHOR_BITS).view(np.float64) - _ANCHOR


@inline
def to_small_integer(number: float) -> np.int64:
    """The nearest whole number, which must have under SMALL_BITS bits."""
    return np.float64(number + _ANCHOR).view(np.int64) - _ANCHOR_BITS


@inline
def high_bits(whole: int, n_low_bits: int) -> np.int64:
    """Of a number that is not negative. AVX2 can shift vectors of int64 only without their sign."""
    return np.int64(np.uint64(whole) >> np.uint64(n_low_bits))


@inline
def to_float(whole: int) -> float:
    """For any int64, with the same rounding as a plain conversion."""
    high = np.int64(whole >> 32 & 0xFFFFFFFF ^ _HIGH_ANCHOR_BITS).view(np.float64)
    low = np.int64(whole & 0xFFFFFFFF | _LOW_ANCHOR_BITS).view(np.float64)
    return (high - _BOTH_ANCHORS) + low
