import numpy as np
import pytest
from scipy import stats

from treeport.dataset.splitter import Splitter
from treeport.evaluate.scoring.curves import class_curves
from treeport.evaluate.uncertainty.resampling import Units


@pytest.mark.parametrize("label", [0, 1])
def test_a_perfect_ranking_has_auc_one_for_either_class(label):
    y, outputs = np.array([0, 0, 1, 1]), np.array([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]])
    auc = class_curves(y, outputs, label, Units.of(Splitter(4)), 0).auc
    assert auc.low < auc.value == auc.high == 1


def curves_of(scores, y):
    return class_curves(y, np.column_stack([1 - scores, scores]), 1, Units.of(Splitter(len(y))), 0)


def test_precision_recall_and_calibration_by_hand():
    curves = curves_of(np.repeat([0.1, 0.5, 0.6], 4), np.array([0] * 7 + [1] * 5))
    recall, precision = curves.precision_recall
    assert recall == pytest.approx([1, 1, 4 / 5, 0])
    assert precision == pytest.approx([5 / 12, 5 / 8, 1, 1])
    predicted, observed = curves.calibration
    assert predicted == pytest.approx([0.1, 0.5, 0.6])
    assert observed == pytest.approx([0, 1 / 4, 1])
    assert curves.base_rate == 5 / 12


def test_the_band_is_narrow_and_holds_the_true_roc_curve():
    y = np.arange(1000) % 2
    scores = stats.norm.cdf(np.random.default_rng(0).normal(size=1000) + y)
    rates, low, high = (values[10:91:20] for values in curves_of(scores, y).band)
    truth = stats.norm.sf(stats.norm.isf(rates) - 1)
    assert ((low < truth) & (truth < high) & (high - low < 0.2)).all()
