import numpy as np
import pytest

from tables import builder_of, customers, fitted
from treeport.models.shape import TableShape


def test_class_weights_go_by_the_users_labels(tmp_path):
    params = {"class_weight": {"stayed": 3}, "min_samples_split": 1000}
    model, dataset = fitted(tmp_path, customers(), params=params)
    left, stayed = np.bincount(dataset.target[dataset.train].astype(int))
    assert model.outputs(dataset.values)[0, 1] == pytest.approx(3 * stayed / (3 * stayed + left))


def test_a_search_reports_errors_as_positive_and_takes_the_least(tmp_path):
    frame = customers().assign(size=lambda rows: rows["visits"] * 1.5 + np.sin(range(200)))
    search = {"metric": "rmse"}
    builder = builder_of(tmp_path, frame, "size", {"max_depth": [1, 3]}, search=search)
    found = builder.search(builder.dataset.train)
    assert found.mean[0] > found.mean[1] > 0
    assert found.chosen == {"max_depth": 3}


def test_a_fold_is_cleaned_by_its_own_training_rows(tmp_path):
    builder = builder_of(tmp_path, customers(), clean={"impute": {"spend": {"strategy": "mean"}}})
    spend, kept, held = builder.dataset.values[:, 0], np.arange(50), np.arange(50, 150)
    filled = builder.fold_rows((kept, held))[1].X[np.isnan(spend[held]), 0]
    assert np.unique(filled) == pytest.approx([np.nanmean(spend[kept])])


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "expected"),
    [(20, 5, 3), (1_000, 200, 3), (1_000, 201, 1), (1_001, 5, 2), (1_500, 5, 2), (1_501, 5, 1)],
)
def test_cross_validation_is_repeated_only_on_a_small_table(n_rows, n_columns, expected):
    assert TableShape(n_rows, n_columns, 2).cv_repeats(None) == expected
    assert TableShape(n_rows, n_columns, 2).cv_repeats(2) == 2


@pytest.mark.parametrize(("n_classes", "expected"), [(0, 3), (3, 3), (21, 3), (22, 1)])
def test_many_classes_are_cross_validated_once(n_classes, expected):
    assert TableShape(1000, 10, n_classes).cv_repeats(None) == expected
