import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tables import dataset_of, metrics_of
from treeport.dataset.splitter import Splitter
from treeport.dataset.subgroups import Subgrouping, find_subgroups
from treeport.errors import InputError
from treeport.evaluate.scoring.subgroups import mark_worse, measures_for, score_subgroups
from treeport.evaluate.uncertainty.resampling import Units
from treeport.table.columns.column import CATEGORY, NUMBER, Column

STUMP = {"models": {"m": {"kind": "cart", "params": {"max_depth": 1}}}, "cv": {"repeats": 1}}


def regions(n_rows, seed):
    """x decides the outcome, but in the east it says little."""
    rng = np.random.default_rng(seed)
    x, region = rng.choice([-1, 1], n_rows), rng.choice(["north", "south", "east", None], n_rows)
    amount = x + rng.normal(size=n_rows) * np.where(region == "east", 4, 0.6)
    return pd.DataFrame({"x": x, "region": region, "y": amount, "w": rng.uniform(1, 3, n_rows)})


def by_value(tmp_path, train, test, **settings):
    test.to_csv(tmp_path / "later.csv", index=False)
    settings |= {"test": str(tmp_path / "later.csv"), "subgroups": ["Region"]}
    metrics, _ = metrics_of(tmp_path, train, "y", **settings, **STUMP)
    return {one.value: one for one in metrics.models["m"].subgroups}, metrics.warnings


def test_rates_of_a_dropped_column_equal_a_count_by_hand(tmp_path):
    train, test = (regions(800, seed).assign(y=lambda rows: rows["y"] > 0) for seed in (0, 1))
    found, warnings = by_value(tmp_path, train, test, clean={"drop": ["region", "w"]})
    assert list(found) == ["east", "north", "south", "(missing)"]
    for value, rows in test.fillna({"region": "(missing)"}).groupby("region"):
        flagged, actual = rows["x"] > 0, rows["y"]
        assert found[value].rows == len(rows)
        for name, hits in {
            "base_rate": actual,
            "flag_rate": flagged,
            "error_rate": flagged != actual,
            "false_negative_rate": ~flagged[actual],
            "false_positive_rate": flagged[~actual],
        }.items():
            score = found[value].scores[name]
            ends = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
            assert (score.value, score.low, score.high) == pytest.approx((hits.mean(), *ends))
    assert [value for value, one in found.items() if one.worse] == ["east"]
    assert any("clearly worse" in line and "region = east" in line for line in warnings)


def test_errors_of_a_regression_are_weighted(tmp_path):
    train, test = regions(800, 0), regions(800, 1)
    found, _ = by_value(tmp_path, train, test, weight="w", clean={"drop": ["region"]})
    means = {x: np.average(rows["y"], weights=rows["w"]) for x, rows in train.groupby("x")}
    east = test[test["region"] == "east"]
    errors = east["x"].map(means) - east["y"]
    scores = found["east"].scores
    assert scores["mae"].value == pytest.approx(np.average(errors.abs(), weights=east["w"]))
    assert scores["bias"].value == pytest.approx(np.average(errors, weights=east["w"]))
    assert {value: one.worse for value, one in found.items() if one.worse} == {"east": ["mae"]}


def divided(values, column=None):
    found = find_subgroups(column or Column("x", NUMBER), [], np.array(values, float))
    return dict(zip(found.labels, np.bincount(found.of_row).tolist(), strict=True))


def test_numbers_are_values_or_ranges():
    assert divided([3, 1, 1, np.nan]) == {"1": 2, "3": 1, "(missing)": 1}
    assert divided([np.nan] * 3) == {"(missing)": 3}
    assert divided(range(100)) == {f"{low} to {low + 19}": 20 for low in range(0, 100, 20)}
    assert divided([*range(-6, 0), *[0] * 88, *range(1, 7)]) == {
        "-6 to -1": 6,
        "0": 88,
        "1 to 6": 6,
    }
    assert len(divided(1 + np.arange(100) * 1e-7)) == 5


def test_rare_categories_are_pooled():
    column = Column("x", CATEGORY, tuple(f"c{code}" for code in range(50)))
    found = divided(np.repeat(np.arange(50), np.arange(1, 51)), column)
    assert (len(found), found["c49"], found["(31 others)"]) == (20, 50, sum(range(1, 32)))
    assert divided([0] * 9 + [1, 2, 2, 3, 3], column) == {"c0": 9, "(3 others)": 5}


def test_no_figure_rests_on_a_few_rows(tmp_path):
    train, test = regions(300, 0), regions(100, 1).assign(region=["west"] + ["north"] * 99)
    found, _ = by_value(tmp_path, train, test)
    assert found["west"].rows == 1
    assert not any(score.is_defined for score in found["west"].scores.values())
    assert found["north"].scores["actual"].is_defined
    assert found["north"].against_others == {}  # the others' error would be that one row's


@pytest.mark.parametrize(("name", "message"), [("y", "names the target"), ("regoin", "'region'")])
def test_a_wrong_column_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        dataset_of(tmp_path, regions(50, 0), "y", subgroups=[name])


@pytest.mark.parametrize("n_copies", [1, 6])
def test_subgroups_that_are_served_alike_are_rarely_named(n_copies):
    rng, rows, n_alarms = np.random.default_rng(0), np.repeat(np.arange(300), n_copies), 0
    units = Units.of(Splitter(len(rows), groups=rows))
    for _ in range(150):
        measures = measures_for(np.zeros(len(rows)), (rng.random(300) < 0.2)[rows], 3, None)
        column = Subgrouping("x", list("abcdefghij"), (rng.random(300) ** 3 * 10).astype(int)[rows])
        found = list(score_subgroups([column], measures, units, np.ones(len(rows))))
        mark_worse(found)
        n_alarms += any(one.worse for one in found)
    assert n_alarms <= 0.05 * 150
