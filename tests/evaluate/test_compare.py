import numpy as np
import pytest
from scipy import stats

from treeport.evaluate.compare import Design, compare, cv_score


def test_the_corrected_t_test_by_hand():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05])
    error = np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    (pair,) = compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, Design(5, 1 / 4), 1)
    assert pair.p == pytest.approx(2 * stats.t.sf(0.03 / error, 4))
    assert pair.better == "a"
    assert (
        compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, Design(5, 1 / 4), -1)[0].better
        == "b"
    )
    assert cv_score("auc", differences, Design(5, 1 / 4)).high == pytest.approx(
        0.03 + 2.7764 * error, abs=1e-5
    )


def test_several_pairs_raise_the_bar_and_undefined_folds_are_left_out():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05, np.nan])
    pairs = compare({"a": differences, "b": np.zeros(6), "c": np.zeros(6)}, Design(5, 1 / 4), 1)
    assert pairs[0].p < 0.05
    assert pairs[0].p_adjusted == pytest.approx(3 * pairs[0].p)
    assert [pair.better for pair in pairs] == [None] * 3
