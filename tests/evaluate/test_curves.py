import numpy as np
import pytest

from treeport.dataset.layout import Layout
from treeport.evaluate.curves import class_curves
from treeport.evaluate.resampling import Units


@pytest.mark.parametrize("label", [0, 1])
def test_a_perfect_ranking_has_auc_one_for_either_class(label):
    y, outputs = np.array([0, 0, 1, 1]), np.array([[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]])
    auc = class_curves(y, outputs, label, Units.of(Layout(4)), 0).auc
    assert auc.low < auc.value == auc.high == 1
