import pytest

from tables import TREES, customers, fitted
from treeport.explain.dependence import partial_dependence


@pytest.mark.parametrize("name", TREES)
def test_equals_the_mean_prediction_with_the_column_overwritten(tmp_path, name):
    model, dataset = fitted(tmp_path, customers(), **TREES[name])
    for place in model.cleaning.used:
        found = partial_dependence(model, place, dataset.values[:, place], dataset.values, 1)
        assert len(found.grid) > 1
        for value, mean in zip(found.grid, found.means, strict=True):
            values = model.cleaning.edited(dataset.values).copy()
            values[:, place] = value
            assert mean == pytest.approx(model.outputs(values).mean(axis=0))
