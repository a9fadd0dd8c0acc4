import numpy as np
import pandas as pd
import pytest

from treeport.dataset.splitter import Splitter
from treeport.evaluate.scoring.deciles import deciles
from treeport.evaluate.uncertainty.resampling import Units


def deciles_of(target, predicted, weights=None, level=None):
    weights = np.ones(len(target)) if weights is None else weights
    return deciles(target, predicted, Units.of(Splitter(len(target))), weights, level)


@pytest.mark.parametrize("level", [None, 0.9])
def test_they_are_the_groups_that_pandas_cuts(level):
    predicted, noise = np.random.default_rng(0).normal(size=(2, 330))
    groups = pd.Series(predicted + noise).groupby(pd.qcut(predicted, 10))
    expected = groups.quantile(level, interpolation="higher") if level else groups.mean()
    found = deciles_of(predicted + noise, predicted, level=level)
    assert [one.actual.value for one in found] == pytest.approx(expected.tolist())
    assert all(one.actual.low < one.actual.value <= one.actual.high for one in found)


def test_a_weight_counts_as_that_many_rows():
    rng = np.random.default_rng(0)
    (target, predicted), counts = rng.normal(size=(2, 100)), rng.integers(1, 5, 100)
    weighted = deciles_of(target, predicted, counts * 1.0)
    repeated = deciles_of(target.repeat(counts), predicted.repeat(counts))
    assert [one.actual.value for one in weighted] == pytest.approx(
        [one.actual.value for one in repeated]
    )


def test_the_order_of_tied_rows_ranks_nothing():
    found = deciles_of(np.arange(100.0), np.ones(100))
    assert [one.actual.value for one in found] == pytest.approx([49.5] * 10)


def test_a_tenth_of_zeros_has_no_interval_and_few_rows_no_tenths():
    target = np.maximum(np.arange(100.0) - 50, 0)
    assert not deciles_of(target, np.arange(100.0))[0].actual.has_interval
    assert deciles_of(target[:49], target[:49]) == []
