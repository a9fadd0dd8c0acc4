import numpy as np
import pytest

from treeport.report.form.usual_values import usual_values
from treeport.table.columns.column import Column

INCOME = Column("income", "number")


def test_the_bounds_give_no_row_away():
    incomes = np.random.default_rng(0).lognormal(10, 1, 1000).round(2)
    usual = usual_values(INCOME, incomes)
    low, high = map(float, usual.text.split(" to "))
    assert not np.isin([low, high, usual.least, usual.most], incomes).any()
    assert np.count_nonzero(incomes < low) < 5 and np.count_nonzero(incomes > high) < 5
    incomes[np.argsort(incomes)[-4:]] *= 100
    assert usual_values(INCOME, incomes) == usual


def test_a_few_values_have_no_bounds():
    assert usual_values(INCOME, np.r_[np.arange(20), np.full(100, np.nan)]) is None


@pytest.mark.parametrize(
    ("column", "values", "text"),
    [
        (Column("at", "number", style="h:mm"), np.arange(6.2, 22, 0.1) * 3600, "06:30 to 22:00"),
        (Column("pool", "number"), np.r_[np.zeros(99), 512], "0"),
        (Column("mass", "number", units=("kg",)), np.arange(1000.0), "4 kg to 1000 kg"),
    ],
)
def test_bounds_are_written_in_the_columns_terms(column, values, text):
    assert usual_values(column, values).text == text
