"""Two operations on several numbers at once, which numba does not find by itself.

They use LLVM's portable vectors, and so suit whatever processor compiles them.
"""

import numpy as np

from treeport.trees.compiled import Array, compiled_as
from treeport.trees.numba_internals import vector_add, vector_count_below

LANES = 32


@compiled_as(vector_add(4))
def add_four(sums: Array, at: int, terms: Array, start: int) -> None:
    """Both arrays must be contiguous float64."""
    sums[at : at + 4] += terms[start : start + 4]


@compiled_as(vector_count_below(LANES))
def count_below(keys: Array, start: int, key: int) -> int:
    """The keys must be contiguous int32."""
    return int(np.count_nonzero(keys[start : start + LANES] < key))
