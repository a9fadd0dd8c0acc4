import numpy as np

from treeport.cleaning.dummies import Dummies
from treeport.table.columns.column import Column


def test_only_categories_of_the_rows_learned_from_get_a_column():
    columns = (Column("port", "category", ("C", "Q", "S")),)
    dummies = Dummies(0).learn(np.array([[2.0], [0], [np.nan]]), columns)
    assert dummies.apply(np.array([[0.0], [1], [2]])).tolist() == [[1, 0], [0, 0], [0, 1]]
