import numpy as np
import pytest

from treeport.explain.dependence import Dependence
from treeport.explain.explanation import Explanation
from treeport.report.drivers import drivers
from treeport.table.columns import Column

AGE = Column("age", "number", whole=True)


def driver(column, means, classes):
    means = np.array(means, float).reshape(len(means), -1)
    grid = np.arange(len(means)) * (1.0 if column.levels else 10.0)
    found = Explanation([], 0, 0, 0, "", [], [Dependence(column, grid, means)])
    return drivers(found, "price", classes)[0]


@pytest.mark.parametrize(
    ("means", "words"),
    [
        ([1, 2, 3, 5], "As age goes from 0 to 30, the predicted price rises by 4, from 1 to 5."),
        ([9, 9, 9, 4, 4, 4], "from 20 to 30, the predicted price falls by 5, from 9 to 4. Outside"),
        ([1, 5, 4.9, 9], "rises by 8"),
        ([1, 1, 9, 6], "no one direction: the predicted price is highest where age is 20 (9)"),
        ([5, 1, 5], "no one direction"),
        ([1, 9, 2, 9], "no one direction"),
        ([3, 3, 3], "does not change"),
        ([2, 7], "is 5 higher where age is 10 than where it is 0"),
        ([1000.01, 1000.02, 1000.04], "by 0.03, from 1000.01 to 1000.04"),
    ],
)
def test_a_number_has_its_direction_and_size(means, words):
    assert words in driver(AGE, means, {}).sentence


def test_categories_are_compared_at_their_extremes_for_the_positive_class():
    plan = Column("plan", "category", ("monthly", "two years", "yearly"))
    found = driver(plan, [[0.424, 0.576], [0.156, 0.844], [0.156, 0.844]], {0: "left"})
    assert found.sentence == (
        'The chance of "left" is 26 points higher where plan is monthly than where it is '
        "two years or yearly: 42% against 16%."
    )
    assert [bar.length for bar in found.bars] == pytest.approx([100, 36.79, 36.79])


def test_a_rare_outcome_keeps_its_digits():
    sentence = driver(AGE, [0.001, 0.002, 0.004], {0: "fraud"}).sentence
    assert "rises by 0.30 points, from 0.10% to 0.40%" in sentence


def test_of_several_classes_the_one_that_moves_most_is_named():
    means = [[0.5, 0.1, 0.4], [0.4, 0.4, 0.2], [0.2, 0.7, 0.1]]
    assert '"b" rises by 60 points' in driver(AGE, means, dict(enumerate("abc"))).sentence
