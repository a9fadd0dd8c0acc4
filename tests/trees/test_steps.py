from itertools import combinations, pairwise

import numpy as np
import pytest

from treeport.trees.steps import best_bands, best_steps


def random_sums(rng, *shape):
    counts = rng.integers(1, 5, (*shape, 1)) * 1.0
    hessians = counts * rng.uniform(0.5, 1, (*shape, 2))
    return np.concatenate([rng.normal(size=(*shape, 2)) * hessians, hessians, counts], axis=-1)


def divisions(n_bins):
    for n_cuts in range(n_bins):
        for cuts in combinations(range(1, n_bins), n_cuts):
            yield list(pairwise([0, *cuts, n_bins]))


def by_brute_force(sums, prices, fewest, score):
    return max(
        sum(score(sums[start:stop].sum(axis=0)) - prices[start] for start, stop in parts)
        for parts in divisions(len(sums))
        if all(sums[start:stop, ..., -1].sum() >= fewest for start, stop in parts)
    )


def step_score(total):
    return (total[:2] ** 2 / total[2:4]).sum()


def cumulative(sums, axis=0):
    return np.insert(sums.cumsum(axis), 0, 0, axis)


@pytest.mark.parametrize("seed", range(5))
def test_the_steps_are_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    sums, prices, starts = random_sums(rng, 9), rng.uniform(1, 3, 9), np.empty(10, np.int64)
    found = best_steps(cumulative(sums), prices, 4.0, np.empty(10), starts)
    assert found == pytest.approx(by_brute_force(sums, prices, 4, step_score))
    stop, traced = 9, 0
    while stop:
        traced += step_score(sums[starts[stop] : stop].sum(axis=0)) - prices[starts[stop]]
        stop = starts[stop]
    assert traced == pytest.approx(found)


@pytest.mark.parametrize("seed", range(3))
def test_the_bands_are_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    sums, prices, inner = random_sums(rng, 5, 4), rng.uniform(0, 1, 5), rng.uniform(1, 3, 4)
    scratch = np.empty((5, 5)), np.empty((2, 6)), np.empty((2, 6), np.int64)
    found = best_bands(cumulative(cumulative(sums, 1)), prices, inner, 4.0, *scratch)
    expected = by_brute_force(
        sums, prices, 4, lambda band: by_brute_force(band, inner, 4, step_score)
    )
    assert found == pytest.approx(expected)
