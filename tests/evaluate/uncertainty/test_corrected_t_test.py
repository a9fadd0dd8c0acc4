import numpy as np
import pytest
from scipy import stats

from treeport.evaluate.uncertainty.corrected_t_test import CvDesign, compare, cv_score
from treeport.scores.metrics import METRICS


def test_the_corrected_t_test_by_hand():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05])
    error = np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    (pair,) = compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, CvDesign(5, 1 / 4), 1)
    assert pair.p == pytest.approx(2 * stats.t.sf(0.03 / error, 4))
    assert pair.better == "a"
    assert (
        compare({"a": 0.8 + differences, "b": np.full(5, 0.8)}, CvDesign(5, 1 / 4), -1)[0].better
        == "b"
    )
    assert cv_score("gain", differences, CvDesign(5, 1 / 4)).high == pytest.approx(
        0.03 + 2.7764 * error, abs=1e-5
    )


def test_several_pairs_raise_the_bar_and_undefined_folds_are_left_out():
    differences = np.array([0.02, 0.04, 0.01, 0.03, 0.05, np.nan])
    pairs = compare({"a": differences, "b": np.zeros(6), "c": np.zeros(6)}, CvDesign(5, 1 / 4), 1)
    assert pairs[0].p < 0.05
    assert pairs[0].p_adjusted == pytest.approx(3 * pairs[0].p)
    assert [pair.better for pair in pairs] == [None] * 3


def test_holms_method_steps_down_and_never_reorders():
    rng = np.random.default_rng(0)
    by_model = {name: rng.normal(mean, 1, 8) for name, mean in zip("abc", (0, 2, 5), strict=True)}
    pairs = sorted(compare(by_model, CvDesign(8, 1 / 7), 1), key=lambda pair: pair.p)
    expected = np.maximum.accumulate([3 * pairs[0].p, 2 * pairs[1].p, pairs[2].p])
    assert [pair.p_adjusted for pair in pairs] == pytest.approx(expected)


def test_repeats_add_no_degrees_of_freedom():
    scores = np.random.default_rng(0).normal(0.7, 0.02, 15)
    error = np.sqrt((1 / 15 + 1 / 4) * scores.var(ddof=1))
    found = cv_score("gain", scores, CvDesign(5, 1 / 4))
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, 4, scores.mean(), error))


def test_an_error_has_its_interval_on_the_log_scale():
    scores = np.array([310.0, 420, 450, 820, 1600])
    error = np.sqrt((1 / 5 + 1 / 4) * scores.var(ddof=1)) / 720
    found = cv_score("rmse", scores, CvDesign(5, 1 / 4))
    expected = np.exp(stats.t.interval(0.95, 4, np.log(720), error))
    assert (found.value, found.low, found.high) == pytest.approx((720, *expected))


@pytest.mark.parametrize("metric", METRICS)
def test_an_interval_stays_inside_the_scores_bounds(metric):
    least, most = METRICS[metric].bounds
    for scores in ([0.01, 0.02, 0.01, 0.3, 0.6], [0.99, 1, 0.98, 0.7, 0.4]):
        found = cv_score(metric, np.array(scores), CvDesign(5, 1 / 4))
        assert least < found.low < found.value < found.high < most
    perfect = most if METRICS[metric].sign > 0 else least
    found = cv_score(metric, np.full(5, perfect), CvDesign(5, 1 / 4))
    assert found.low == found.high == perfect


def test_the_brier_score_of_two_classes_ends_below_one():
    scores = np.array([0.0, 0.1, 0.9, 1.0, 0.5])
    two, three = (cv_score("brier", scores, CvDesign(5, 1 / 4, n)).high for n in (2, 3))
    assert two < 1 < three
