import numpy as np

from treeport.trees.boost.conversions import SMALL_BITS, small_to_float, to_float, to_small_integer


def test_they_equal_the_plain_conversions():
    rng = np.random.default_rng(0)
    wholes = rng.integers(-(2**63), 2**63, 2000) >> rng.integers(0, 63, 2000)
    for whole in [*wholes, np.int64(2**63 - 1), np.int64(-(2**63)), np.int64(0)]:
        assert to_float(whole) == float(whole)
    for whole in wholes >> 64 - SMALL_BITS:
        assert small_to_float(whole) == whole
        assert to_small_integer(whole + 0.25) == to_small_integer(whole - 0.25) == whole
