import numpy as np
import pytest

from treeport.explain.value_groups import describe, value_groups
from treeport.table.columns.column import Column
from treeport.table.values.numbers import LARGEST

SIZE = Column("size", "number")


def grouped(column, values, effect=np.zeros_like):
    values = np.array(values, float)
    return value_groups(column, values, np.ones(len(values)), lambda at: effect(at)[:, None])


def labels(column, values, effect=np.zeros_like):
    return [describe(column, [group]) for group, _ in grouped(column, values, effect)]


@pytest.mark.parametrize("seed", range(12))
def test_ranges_hold_the_rows_that_their_bounds_say_and_never_too_few(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_cauchy(rng.integers(5, 3000)).round(seed % 4) * 10.0 ** (seed * 9 - 50)
    values[: seed % 3] = [LARGEST, -LARGEST][: seed % 3]
    groups = grouped(SIZE, values, np.sign)
    assert sum(group.n_rows for group, _ in groups) == len(values)
    for group, rows in groups:
        inside = np.flatnonzero((group.low <= values) & (values < group.high))
        assert rows.tolist() == inside.tolist()
        assert group.n_rows == len(rows) >= 5
        assert group.low <= group.value < group.high


def test_bounds_are_round_and_hide_the_extremes():
    values = np.random.default_rng(0).uniform(0, 100, 200)
    found = labels(SIZE, values, lambda at: 1.0 * (at > 50))
    assert found[0].startswith("under ")
    assert found[-1].endswith(" or more")
    assert all(word.isalpha() or word.isdigit() for word in " ".join(found).split())


def test_whole_numbers_and_dates_have_inclusive_ends():
    steps = np.arange(40)
    assert labels(Column("n", "number", whole=True), steps)[:2] == ["under 10", "10 to 19"]
    days = labels(Column("day", "date", whole=True), steps * 86400)
    assert days[:2] == ["before 1970-01-11", "1970-01-11 to 1970-01-20"]
    times = labels(Column("time", "date"), (steps + 0.3) * 86400)
    assert times[1] == "1970-01-11 to 1970-01-20"


def test_a_category_or_missing_value_of_under_five_rows_is_not_shown():
    plan = Column("plan", "category", tuple("abcd"))
    assert labels(plan, [0] * 9 + [1] * 5 + [2] * 4 + [np.nan] * 4) == ["a", "b"]
    found = labels(plan, [0] * 9 + [2] * 4 + [3] + [np.nan] * 5)
    assert found == ["a", "a rare category", "missing"]
