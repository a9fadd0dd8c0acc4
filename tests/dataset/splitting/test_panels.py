"""A panel is tested on its latest periods, and a table that only resembles one is not."""

import numpy as np
import pandas as pd
import pytest

from tables import city_months, config_for, dataset_of, readings
from treeport.dataset.prepare import Preparation
from treeport.evaluate.uncertainty.resampling import Units


def split_of(folder, frame, **settings):
    return dataset_of(folder, frame, "y", **settings).profile.split


def yearly(n_cities=20, n_years=8):
    frame = city_months(n_cities, n_years)
    return frame[frame.pop("month") == 1]


def cells_of(preparation, name):
    return [
        cell for side in ("train", "test") for cell in preparation.cells(name, side).to_pylist()
    ]


def same_partition(first, second):
    return np.array_equal(pd.Series(first).factorize()[0], pd.Series(second).factorize()[0])


def test_the_latest_months_are_tested_and_each_row_knows_its_subject(tmp_path):
    preparation = Preparation(config_for(tmp_path, city_months(), "y"))
    dataset = preparation.dataset()
    split, times = dataset.profile.split, dataset.splitter.times
    assert (split.group, split.time_columns, split.subject) == (None, ("year", "month"), "city")
    assert split.description.startswith(
        "The test rows are the latest by year and month: the table is a panel, which follows each "
        "city over time. A random split would have shown an R² of about 0."
    )
    assert split.test_period == ("2018-10", "2019-12")
    assert times[dataset.train].max() < times[dataset.test].min()
    parts = pd.DataFrame({name: cells_of(preparation, name) for name in ("year", "month")})
    assert split.times_are_dates
    assert list(pd.to_datetime(times, unit="s")) == list(pd.to_datetime(parts.assign(day=1)))
    assert same_partition(dataset.subjects, cells_of(preparation, "city"))
    fold = dataset.splitter.folds(3)[0]
    assert list(dataset.of_fold(fold).subjects) == list(dataset.subjects[np.concatenate(fold)])


@pytest.mark.parametrize("name", ["country", "k", "Betrieb"])
@pytest.mark.parametrize("spell", [str, lambda city: 7 * ord(city[0])], ids=["text", "code"])
def test_the_subject_can_have_any_name_and_type(tmp_path, name, spell):
    frame = yearly(12)
    split = split_of(tmp_path, frame.assign(**{name: frame.pop("city").map(spell)}))
    assert (split.time, split.subject, split.times_are_dates) == ("year", name, False)


@pytest.mark.parametrize(
    ("name", "spell", "period"),
    [
        ("vuosi", lambda year: year, ("2021", "2022")),
        ("YR", lambda year: f"{(year - 20) % 100:02}", ("2001", "2002")),
        ("season", lambda year: year - 2014, ("7", "8")),
        ("FY", lambda year: f"{year}/{year % 100 + 1}", ("2021", "2022")),
        ("as of", lambda year: f"{year}-01-01", ("2021-01-01", "2022-01-01")),
        ("p", lambda year: f"Q{year % 4 + 1} {year // 4 + 1500}", ("2005 Q2", "2005 Q3")),
    ],
)
def test_the_period_can_be_written_in_many_ways(tmp_path, name, spell, period):
    frame = yearly(12)
    split = split_of(tmp_path, frame.assign(**{name: frame.pop("year").map(spell)}))
    assert (split.time, split.subject, split.test_period) == (name, "city", period)


def test_gaps_and_a_few_second_rows_leave_it_a_panel(tmp_path):
    frame = city_months().sample(frac=0.6, random_state=1)
    frame = pd.concat([frame, frame[:5].assign(x=9.0)])
    assert split_of(tmp_path, frame).subject == "city"


def test_a_subject_can_take_two_columns(tmp_path):
    frame = pd.concat(yearly(5).assign(item=item, x=lambda rows: rows["x"] + 1) for item in "pqr")
    preparation = Preparation(config_for(tmp_path, frame, "y"))
    dataset = preparation.dataset()
    assert dataset.profile.split.subject == "city and item"
    pairs = map(str.__add__, cells_of(preparation, "city"), cells_of(preparation, "item"))
    assert same_partition(dataset.subjects, list(pairs))


def test_a_name_is_preferred_to_a_number_that_each_subject_has(tmp_path):
    frame = yearly(12)
    frame.insert(0, "latitude", frame["city"].map(lambda city: ord(city[0]) / 7))
    assert split_of(tmp_path, frame).subject == "city"


def test_a_configured_time_gets_its_subjects_too(tmp_path):
    split = split_of(tmp_path, city_months(), split={"time": ["year", "month"]})
    assert (split.subject, split.found) == ("city", False)
    assert dataset_of(tmp_path, readings(), "y", split={"time": "when"}).subjects is None
    assert dataset_of(tmp_path, city_months(), "y", split={"independent": True}).subjects is None


def test_a_test_table_shares_the_subjects_and_the_times(tmp_path):
    frame = city_months()
    is_later = frame["year"] == 2019
    later = frame[is_later].assign(city=lambda rows: rows["city"].str.upper())
    later.to_csv(tmp_path / "later.csv", index=False)
    earlier = frame[~is_later & (frame["city"] != "Aville")]
    preparation = Preparation(config_for(tmp_path, earlier, "y", test=str(tmp_path / "later.csv")))
    dataset = preparation.dataset()
    assert same_partition(dataset.subjects, list(map(str.upper, cells_of(preparation, "city"))))
    assert dataset.profile.split.test_period == ("2019-01", "2019-12")
    assert not dataset.profile.doubts


@pytest.mark.parametrize(
    ("n_cities", "n_years", "group", "time"),
    [(25, 4, None, "year"), (25, 3, "city", None), (15, 3, None, None)],
)
def test_a_short_panel_keeps_its_subjects_whole(tmp_path, n_cities, n_years, group, time):
    split = split_of(tmp_path, yearly(n_cities, n_years))
    assert (split.group, split.time) == (group, time)
    assert "panel" in split.why


@pytest.mark.parametrize(("n_years", "units"), [(12, "city"), (16, "year")])
def test_intervals_resample_the_subjects_if_few_periods_are_tested(tmp_path, n_years, units):
    preparation = Preparation(config_for(tmp_path, yearly(20, n_years), "y"))
    dataset = preparation.dataset()
    drawn = Units.of(dataset.splitter.take(dataset.test))
    assert drawn.are_enough
    assert same_partition(drawn.of_row, preparation.cells(units, "test").to_pylist())


def test_a_series_whose_time_is_in_parts_is_tested_on_its_latest_rows(tmp_path):
    frame = readings()
    when = frame.pop("when").dt
    frame = frame.assign(DD=when.day, MM=when.strftime("%b"), YYYY=when.year, dow=when.day_of_week)
    split = split_of(tmp_path, frame)
    assert (split.time_columns, split.subject) == (("YYYY", "MM", "DD"), None)


RNG = np.random.default_rng(0)
ROW, DRAWN = np.arange(600), RNG.integers(0, 10**6, (3, 600))
NO_PANELS = {
    "a survey in each year": {"state": DRAWN[0] % 50, "year": 2000 + DRAWN[1] % 12},
    "sales with their month": {"YrSold": 2006 + DRAWN[0] % 5, "MoSold": 1 + DRAWN[1] % 12},
    "the months of a series": {"year": 1950 + ROW // 12, "month": 1 + ROW % 12},
    "the hours of each day": {"day": ROW // 24, "hr": ROW % 24},
    "the factors of an experiment": {"time": ROW % 6, "dose": ROW // 6 % 10, "batch": ROW // 60},
    "years of birth": {"birth_year": 1950 + ROW % 30, "school": ROW // 30},
    "rows that are numbered": {"year": 2000 + ROW % 10, "ticket": ROW},
    "a log of events": {
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(ROW // 2, "D"),
        "gate": (ROW % 2) * 50 + DRAWN[0] % 50,
    },
}


@pytest.mark.parametrize("name", NO_PANELS)
def test_tables_that_only_resemble_a_panel_stay_random(tmp_path, name):
    x, noise = np.random.default_rng(1).normal(size=(2, 600))
    split = split_of(tmp_path, pd.DataFrame(NO_PANELS[name]).assign(x=x, y=x + noise))
    assert (split.group, split.time) == (None, None)
    assert "panel" not in split.why


def test_a_panels_subject_is_no_suspect(tmp_path):
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([list("abcdefghijkl"), range(2000, 2020)])
    frame = index.to_frame(index=False, name=["state", "year"]).assign(x=rng.normal(size=240))
    frame["tax"] = rng.normal(size=12).repeat(20) + rng.normal(size=240) / 50
    profile = dataset_of(tmp_path, frame, "tax").profile
    assert (profile.split.subject, profile.suspects) == ("state", {})
