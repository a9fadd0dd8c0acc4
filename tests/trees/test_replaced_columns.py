import numpy as np
import pytest

from reference import random_table
from treeport import BoostClassifier, ForestClassifier
from treeport.trees.predict import Predictor, predict
from treeport.trees.replaced_columns import predict_replaced


class Walker(Predictor):
    def plan_for(self, n_rows, n_columns):
        return None


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (ForestClassifier(20), 3),
        (ForestClassifier(20, min_samples_leaf=4), 2),
        (ForestClassifier(20, min_samples_leaf=4), 12),
        (BoostClassifier(10, max_leaf_nodes=4), 3),
    ],
)
def test_equals_predicting_each_changed_table(model, n_classes, threaded):
    frame, y = random_table(0, 300, n_classes, missing=True, categories=True)
    model.set_params(random_state=0).fit(frame, y)
    X, rng = model._matrix(frame), np.random.default_rng(0)
    versions = np.array([rng.permutation(X) for _ in range(3)])
    groups = [np.array([0]), np.array([2, 5]), np.array([4])]
    found = predict_replaced(Walker(model.trees_), X, versions, groups, threads=2)
    assert threaded == {"trees.replaced_columns"}
    sweeper = Predictor(model.trees_)
    assert predict_replaced(sweeper, X, versions, groups).tobytes() == found.tobytes()
    assert sweeper.plan_for(found[..., 0].size, X.shape[1])
    for group, columns in enumerate(groups):
        for number, version in enumerate(versions):
            changed = X.copy()
            changed[:, columns] = version[:, columns]
            assert found[group, number] == pytest.approx(predict(model.trees_, changed), abs=1e-14)
