import numpy as np
import pytest

from tables import TREES, customers, fitted
from treeport.explain.dependence import PartialDependence


@pytest.mark.parametrize("name", TREES)
def test_equals_the_mean_prediction_with_the_column_overwritten(tmp_path, name):
    model, dataset = fitted(tmp_path, customers(), **TREES[name])
    curves, n_missing = PartialDependence(model, dataset, 0, 1), 0
    for place in model.cleaning.used:
        found = curves.on(place, dataset.values, [])
        assert len(found.groups) > 1
        for group, mean in zip(found.groups, found.means, strict=True):
            if group.kind != "value":
                continue
            n_missing += np.isnan(group.value)
            raw, values = dataset.values.copy(), model.cleaning.edited(dataset.values).copy()
            raw[:, place] = group.value
            values[:, place] = model.cleaning.edited(raw)[:, place]
            assert mean == pytest.approx(model.outputs(values).mean(axis=0))
    assert n_missing
