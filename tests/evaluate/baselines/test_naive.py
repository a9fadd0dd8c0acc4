import numpy as np
import pandas as pd
import pytest

from treeport.evaluate.baselines.naive import NaiveForecast, seasons


def forecast(title, dates, values, n_learned, subjects=None, times=None):
    times = dates.as_unit("s").asi8 * 1.0 if times is None else times
    season = next(one for one in seasons(times, dates is not None) if one.title == title)
    naive = NaiveForecast(np.array(values, float)[:, None], np.ones(len(times)), times, subjects)
    return naive.outputs(season, np.split(np.arange(len(times)), [n_learned]))[:, 0].tolist()


def test_each_subject_gets_its_last_learned_value_and_a_new_one_everyones():
    dates = pd.to_datetime(["2020", "2020", "2021", "2021", "2021", "2022", "2022", "2022", "2023"])
    subjects, values = np.array([0, 1, 0, 0, 2, 0, 1, 3, 0]), [1, 2, 3, 5, 10, 99, 99, 99, 99]
    assert forecast("the last known value", dates, values, 5, subjects) == [4, 2, 6, 4]


@pytest.mark.parametrize(
    ("title", "frequency", "length"),
    [
        ("the value a day before", "h", 24),
        ("the value a week before", "D", 7),
        ("the value a year before", "ME", 12),
        ("the value a year before", "QS", 4),
        ("the value 52 weeks before", "W", 52),
    ],
)
def test_a_season_goes_back_to_the_learned_rows(title, frequency, length):
    dates, steps = (
        pd.date_range("2021-01-04", periods=4 * length, freq=frequency),
        np.arange(length),
    )
    found = forecast(title, dates, np.arange(4 * length), 2 * length)
    assert found == np.tile(length + steps, 2).tolist()


def test_numbered_periods_have_seasons_too():
    times = np.arange(12) * 0.25
    assert forecast("the value 4 periods before", None, range(12), 8, times=times) == [4, 5, 6, 7]
