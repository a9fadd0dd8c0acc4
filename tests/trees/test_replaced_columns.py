import numpy as np
import pytest

from reference import random_table
from treeport import ForestClassifier
from treeport.trees.predict import predict
from treeport.trees.replaced_columns import predict_replaced


@pytest.mark.parametrize(("n_classes", "leaf_size"), [(3, 1), (2, 4), (12, 4)])
def test_equals_predicting_each_changed_table(n_classes, leaf_size, threaded):
    frame, y = random_table(0, 300, n_classes, missing=True, categories=True)
    model = ForestClassifier(20, min_samples_leaf=leaf_size, random_state=0).fit(frame, y)
    X, rng = model._matrix(frame), np.random.default_rng(0)
    versions = np.array([rng.permutation(X) for _ in range(3)])
    groups = [np.array([0]), np.array([2, 5]), np.array([4])]
    found = predict_replaced(model.trees_, X, versions, groups, threads=2)
    assert threaded == {"trees.replaced_columns"}
    for group, columns in enumerate(groups):
        for number, version in enumerate(versions):
            changed = X.copy()
            changed[:, columns] = version[:, columns]
            assert found[group, number] == pytest.approx(predict(model.trees_, changed), abs=1e-14)
