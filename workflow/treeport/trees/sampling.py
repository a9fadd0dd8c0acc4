"""Seeds and bootstrap samples.

A seed is derived from its parent's and an index: forest, tree, node, draw. Nothing depends on
the order of work, so threads, jobs and limits on depth never change a random choice.
"""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.encode import Encoded

_SEED_BITS = 53
_EQUAL = frozen((), np.float64)


@inline
def derive_seed(seed: int, index: int) -> int:
    """Output number `index` of the SplitMix64 generator, cut to 53 bits."""
    bits = np.uint64(seed) + np.uint64(np.int64(index) + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(64 - _SEED_BITS))  # type: ignore[return-value]


@inline
def uniform(seed: int, index: int) -> float:
    return derive_seed(seed, index) * 2.0**-_SEED_BITS


@kernel
def _draw_samples(seed: int, first: int, n_draws: int, relative: Array, samples: Array) -> None:
    """Add up each tree's draws of each row. `relative` holds weights around 1, or is empty.

    All rows are equally likely, so that heavy ones too are out of the bag of some trees. A heavy
    row's draw counts for its weight, and a light row's is kept with its weight as the chance.
    """
    for index in range(len(samples)):
        sample, tree_seed = samples[index], derive_seed(seed, first + index)
        row_seed, keep_seed = derive_seed(tree_seed, -1), derive_seed(tree_seed, -2)
        for row in range(len(sample)):
            sample[row] = 0.0
        for draw in range(n_draws):
            row = min(int(uniform(row_seed, draw) * len(sample)), len(sample) - 1)
            if not len(relative):
                sample[row] += 1.0
            elif uniform(keep_seed, draw) < relative[row]:
                sample[row] += max(relative[row], 1.0)


def balanced(target: Array, n_classes: int, weights: Array) -> Array:
    """For each class, the factor that gives all classes the same total weight."""
    totals = np.bincount(target.astype(np.intp), weights, n_classes)
    return totals.sum() / (np.count_nonzero(totals) or 1) / np.where(totals > 0, totals, np.inf)


class Sampler(NamedTuple):
    """The row weights of each tree: the given ones, or a bootstrap sample that follows them."""

    weights: Array
    seed: int
    n_draws: int  # from the rows that have weight; 0 for no bootstrap
    relative: Array  # the weights over their mean, or empty if they are equal
    rebalance: bool  # whether each sample's classes are weighted to be equal

    @classmethod
    def of(
        cls, weights: Array, seed: int = 0, n_draws: int = 0, rebalance: bool = False
    ) -> "Sampler":
        uneven = n_draws and weights.min() != weights.max()
        relative = frozen(weights / weights[weights > 0].mean(), np.float64) if uneven else _EQUAL
        return cls(frozen(weights, np.float64), seed, n_draws, relative, rebalance)

    @property
    def total_weight(self) -> float:
        return float(self.n_draws or self.weights.sum())

    def _draw(self, trees: range, relative: Array) -> Array:
        samples, n_draws = np.empty((len(trees), len(self.weights))), self.n_draws
        if len(self.relative):  # make up for the draws that fall on rows without weight
            n_draws = n_draws * len(self.weights) // int(np.count_nonzero(self.weights))
        _draw_samples(self.seed, trees.start, n_draws, relative, samples)
        return samples

    def samples(self, trees: range) -> Array:
        """Trees x rows."""
        samples = self._draw(trees, self.relative)
        if not len(self.relative):
            return samples
        # Where a few rows hold all the weight, every draw can miss them. A tree needs some row.
        for missed in np.flatnonzero(~samples.any(axis=1)):
            sample = self._draw(trees[missed : missed + 1], _EQUAL)[0] * self.relative
            samples[missed] = sample if sample.any() else self.relative
        return samples / samples.sum(axis=1, keepdims=True) * self.n_draws

    def out_of_bag(self, trees: range) -> Array:
        """Trees x rows: true if never drawn. A row's weight has no bearing on that."""
        undrawn = self._draw(trees, _EQUAL) == 0
        if len(self.relative):
            undrawn &= self.samples(trees) == 0
        return undrawn

    def for_trees(self, trees: range, data: Encoded) -> Array:
        """Trees x rows."""
        if not self.n_draws:
            once = self.weights[None]
            return once if len(trees) == 1 else frozen(once.repeat(len(trees), axis=0), np.float64)
        samples = self.samples(trees)
        for weights in samples if self.rebalance else ():
            weights *= balanced(data.target, data.n_classes, weights)[data.target.astype(np.intp)]
        return frozen(samples, np.float64)
