import numpy as np
import pandas as pd
import pytest

from tables import builder_for, daily, dataset_of, rising, tuned_model
from treeport import load
from treeport.models.builder import ModelBuilder, shape_of
from treeport.models.saving.storage import save

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")
IN_TIME = {"split": {"time": "date"}}
DAY_OF_YEAR = "day of year of date"


def seasons(dates):
    return 10 * np.sin(2 * np.pi * dates.day_of_year / 365)


def features(folder, frame, **settings):
    """Those of the tested model, and of the refitted one."""
    dataset = dataset_of(folder, frame, "y", **IN_TIME, **settings)
    return dataset.cleaning.names, dataset.on_all_rows().cleaning.names


def test_a_refit_that_completes_a_year_predicts_the_next_by_its_seasons(tmp_path):
    frame = daily(540, seasons).assign(serial=lambda rows: 2019 + rows.index / 365)
    builder = builder_for(tmp_path, frame[:365], params={"max_depth": 5}, target="y", **IN_TIME)
    assert builder.dataset.cleaning.names == ["date", "x", "serial"]
    refit = ModelBuilder(builder.config, builder.dataset.on_all_rows(), "m")
    assert refit.dataset.cleaning.names == ["x", "month of date", DAY_OF_YEAR]
    assert shape_of(refit.dataset) == shape_of(builder.dataset)
    save(tuned_model(refit), tmp_path / "model.npz")
    errors = load(tmp_path / "model.npz").predict(frame[365:]) - frame["y"][365:]
    assert errors.std() < 2  # the noise and x make 1.4, and the seasons 7


def test_only_such_a_refit_tunes_on_stretches_from_within_its_year(tmp_path):
    dataset = dataset_of(tmp_path, daily(365, seasons), "y", **IN_TIME)
    assert dataset.tuning_splitter is dataset.splitter
    for kept, held in dataset.on_all_rows().tuning_splitter.folds(5, 0):
        assert len(kept) + len(held) == 365
        assert np.count_nonzero(np.diff(held) > 1) < 6  # the rows are in order of time


@pytest.mark.parametrize(
    ("n_days", "is_offered"), [(340, [False, False]), (365, [False, True]), (490, [True, True])]
)
def test_the_day_of_the_year_comes_with_a_whole_year(tmp_path, n_days, is_offered):
    found = features(tmp_path, daily(n_days, seasons))
    assert [DAY_OF_YEAR in names for names in found] == is_offered


def test_the_day_of_the_year_is_not_taken_for_a_count_of_days_in_its_first_year(tmp_path):
    frame = daily(486, seasons, "2019-01-01").assign(serial=lambda rows: rows.index / 365)
    assert features(tmp_path, frame)[0] == ["x", "month of date", DAY_OF_YEAR]


def test_monthly_rows_get_no_day_of_the_year(tmp_path):
    frame = daily(3000, seasons).query("date.str.endswith('-01')")
    names = features(tmp_path, frame)[0]
    assert "month of date" in names and DAY_OF_YEAR not in names


@pytest.mark.parametrize("month", range(1, 13, 2))
def test_seasons_are_not_taken_for_a_trend_wherever_the_year_starts(tmp_path, month):
    assert "date" not in features(tmp_path, daily(365, seasons, f"2019-{month}-01"))[1]


@pytest.mark.parametrize("n_days", [200, 365, 500, 1500])
def test_a_trend_keeps_the_raw_date(tmp_path, n_days):
    assert all("date" in names for names in features(tmp_path, daily(n_days, rising)))


def test_the_folds_drop_a_raw_date_that_misleads_and_the_profile_says_so(tmp_path):
    dataset = dataset_of(tmp_path, daily(1500, seasons), "y", **IN_TIME)
    assert "date" not in dataset.cleaning.names
    [sentence] = dataset.profile.left_out_sentences
    assert sentence.startswith("date is used only through") and "forward folds" in sentence


@pytest.mark.parametrize("n_days", [365, 1500])
def test_the_test_rows_outcomes_decide_nothing(tmp_path, n_days):
    frame = daily(n_days, seasons)
    is_tested = frame.index >= 0.76 * n_days
    changed = frame.assign(y=frame["y"].mask(is_tested, pd.Series(frame.index * 10.0)))
    assert features(tmp_path, changed) == features(tmp_path, frame)


@pytest.mark.parametrize(
    "settings",
    [
        {"clean": {"keep": ["date"]}},
        {"clean": {"expand": False}},
        {"models": {"m": {"kind": "boost", "params": {"monotonic_cst": {"date": 1}}}}},
        {"models": {"m": {"kind": "boost", "params": {"monotonic_cst": [0, 1]}}}},
    ],
)
def test_the_config_can_keep_the_raw_date(tmp_path, settings):
    assert all("date" in names for names in features(tmp_path, daily(365, seasons), **settings))


def test_a_dropped_part_is_not_made_for_the_refit(tmp_path):
    names = features(tmp_path, daily(365, seasons), clean={"drop": [DAY_OF_YEAR]})[1]
    assert "month of date" in names and DAY_OF_YEAR not in names


def test_a_stray_date_completes_no_year(tmp_path):
    frame = daily(280, seasons).replace({"2019-03-01": "1999-03-01"})
    assert all(DAY_OF_YEAR not in names for names in features(tmp_path, frame))
