import pytest

from tables import builder_of, customers
from treeport.evaluate.folds.cross_validation import cross_validate, outer_folds

CV = {"folds": 3, "repeats": 2}


def test_each_repeat_scores_every_training_row_once_in_folds_of_its_own(tmp_path):
    builder = builder_of(tmp_path, customers(), cv=CV)
    held = [tuple(rows) for _, rows in outer_folds(builder.config, builder.dataset)]
    assert len(set(held)) == 6
    for repeat in (held[:3], held[3:]):
        assert sorted(row for fold in repeat for row in fold) == builder.dataset.train.tolist()
    assert cross_validate(builder).held_ratio == pytest.approx(1 / 2)


def test_the_search_inside_a_fold_never_sees_the_rows_that_score_it(tmp_path, monkeypatch):
    builder = builder_of(tmp_path, customers(), grid={"max_depth": [1, 3]}, cv=CV)
    searched, search_folds = [], builder.search_folds

    def recording(rows):
        searched.append(rows.tolist())
        return search_folds(rows)

    monkeypatch.setattr(builder, "search_folds", recording)
    cross_validate(builder)
    assert searched == [kept.tolist() for kept, _ in outer_folds(builder.config, builder.dataset)]
