import numpy as np

from tables import customers, dataset_of
from treeport.dataset.splitter import Splitter, groups_of


def test_with_time_and_groups_a_scored_group_is_not_learned_from():
    groups = np.arange(40) // 2
    groups[3] = groups[-1]
    kept, held = Splitter(40, groups=groups, times=np.arange(40)).holdout(0.25, 0)
    assert held.tolist() == list(range(30, 40))
    assert kept.tolist() == [row for row in range(30) if row != 3]


def test_each_row_without_a_subject_is_a_group_of_its_own():
    assert groups_of(np.array([5, -1, 5, -1, 0])).tolist() == [0, 1, 0, 2, 3]


def test_only_a_stratified_split_has_the_same_classes_for_every_seed(tmp_path):
    def class_counts(stratify):
        split = {"stratify": stratify, "independent": True}
        datasets = (dataset_of(tmp_path, customers(), split=split, seed=seed) for seed in range(4))
        return {one.target[one.test].sum() for one in datasets}

    assert len(class_counts(True)) == 1
    assert len(class_counts(False)) > 1
