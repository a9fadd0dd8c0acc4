"""Seeds and bootstrap samples.

A seed is derived from its parent's and an index: forest, tree, node, draw. Nothing depends on
the order of work, so threads, jobs and limits on depth never change a random choice.
"""

import numpy as np

from treeport.trees.compiled import Array, inline, kernel

_SEED_BITS = 53


@inline
def derive(seed: int, index: int) -> int:
    """Output number `index` of the SplitMix64 generator, cut to 53 bits."""
    bits = np.uint64(seed) + np.uint64(np.int64(index) + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(64 - _SEED_BITS))  # type: ignore[return-value]


@inline
def uniform(seed: int, index: int) -> float:
    return derive(seed, index) * 2.0**-_SEED_BITS


@kernel
def draw_sample(seed: int, tree: int, n_draws: int, relative: Array, sample: Array) -> None:
    """Add up a tree's draws of each row. `relative` holds weights around 1, or is empty.

    All rows are equally likely, so that heavy ones too are out of the bag of some trees. A heavy
    row's draw counts for its weight, and a light row's is kept with its weight as the chance.
    """
    row_seed, keep_seed = derive(derive(seed, tree), -1), derive(derive(seed, tree), -2)
    for row in range(len(sample)):
        sample[row] = 0.0
    for draw in range(n_draws):
        row = min(int(uniform(row_seed, draw) * len(sample)), len(sample) - 1)
        if not len(relative):
            sample[row] += 1.0
        elif uniform(keep_seed, draw) < relative[row]:
            sample[row] += max(relative[row], 1.0)


@inline
def first_above(ordered: Array, value: float) -> int:
    """Where the first larger value stands. The search does not branch on the data."""
    start, length = 0, len(ordered)
    while length > 1:
        half = length >> 1
        start += half * (ordered[start + half - 1] <= value)
        length -= half
    return start + (ordered[start] <= value)
