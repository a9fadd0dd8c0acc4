"""The naive forecast: a subject's last known value, or its value a season before."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeport.dataset.splitter import FoldRows
from treeport.table.values.dates import DAY
from treeport.trees.compiled import Array

_USUAL_CYCLES = (4, 7, 12, 24, 52)  # of numbered periods: quarters, days, months, hours and weeks


class Season(NamedTuple):
    title: str
    phases: Array  # for each row, its place in the season


def _calendar_seasons(dates: pd.DatetimeIndex) -> Iterator[Season]:
    clock = (dates - dates.normalize()).total_seconds().to_numpy()
    weekday, week = dates.day_of_week.to_numpy(), dates.isocalendar().week.to_numpy(int)
    yield Season("the value a day before", clock)
    yield Season("the value a week before", weekday * DAY + clock)
    # A month's last day counts as its 31st, so that February's is found in a leap year.
    day = np.where(dates.is_month_end & dates.is_month_end.all(), 31, dates.day)
    yield Season("the value a year before", (dates.month.to_numpy() * 32 + day) * DAY + clock)
    yield Season("the value 52 weeks before", (week * 7 + weekday) * DAY + clock)


def seasons(times: Array, are_dates: bool) -> list[Season]:
    """The forecasts to choose from. The last value comes first, and so wins a tie."""
    if are_dates:
        cycles = list(_calendar_seasons(pd.DatetimeIndex(times.astype("datetime64[s]"))))
    else:
        period = np.unique(times, return_inverse=True)[1]
        cycles = [Season(f"the value {n} periods before", period % n) for n in _USUAL_CYCLES]
    last = Season("the last known value", np.zeros(len(times)))
    return [last, *(cycle for cycle in cycles if np.ptp(cycle.phases))]


def _latest_means(
    keys: Array, times: Array, values: Array, weights: Array, fold: FoldRows
) -> Array:
    """For each held-out row, the mean of its key's latest learned rows, or NaN if it has none."""
    (learned, held), n_keys = fold, keys.max() + 1
    latest = np.full(n_keys, -np.inf)
    np.maximum.at(latest, keys[learned], times[learned])
    rows = learned[times[learned] == latest[keys[learned]]]
    totals = np.bincount(keys[rows], weights[rows], n_keys)
    sums = np.zeros((n_keys, values.shape[1]))
    np.add.at(sums, keys[rows], values[rows] * (weights[rows] / totals[keys[rows]])[:, None])
    return np.where(totals[keys[held], None] > 0, sums[keys[held]], np.nan)


class NaiveForecast:
    """`values` are rows x outputs: the number, or a 1 for the row's class."""

    def __init__(self, values: Array, weights: Array, times: Array, subjects: Array | None) -> None:
        self._rows = (times, values, weights)
        self._everyone = np.zeros(len(times), np.intp)
        self._subjects = self._everyone if subjects is None else pd.factorize(subjects)[0]

    def outputs(self, season: Season, fold: FoldRows) -> Array:
        """Only the learned rows are looked up, so the forecast goes back whole seasons to them.

        A subject without that season gets its last value, and a new subject that of everyone.
        """
        phase, phases = pd.factorize(season.phases)
        in_season = pd.factorize(self._subjects * len(phases) + phase)[0]
        outputs = _latest_means(in_season, *self._rows, fold)
        for keys in (self._subjects, self._everyone):
            if (unknown := np.isnan(outputs[:, 0])).any():
                outputs[unknown] = _latest_means(keys, *self._rows, (fold[0], fold[1][unknown]))
        return outputs
