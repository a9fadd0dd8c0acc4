"""The columns that might give each row's period, alone or as the parts of one date."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeport.dataset.rows.calendar_parts import (
    FIRST_YEAR,
    WHOLE_PERIODS,
    NamedPart,
    Part,
    find_part,
    name_words,
    named_part,
)
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.dataset.rows.timeline import learn_timeline, parts_of_a_date
from treeport.errors import InputError
from treeport.table.text.column_names import names_a_moment, names_an_attribute_date
from treeport.table.values.dates import looks_like_dates
from treeport.table.values.durations import duration_style
from treeport.trees.compiled import Array

FILLED = 0.9  # a time has a value in at least this proportion of the rows
_COUNTERS = {"period", "wave", "time", "t", "round", "visit", "season", "timepoint", "step"}
_SAMPLE = 200
_MOST_READ = 8  # of each kind


class Period(NamedTuple):
    names: tuple[str, ...]
    times: Array  # NaN for a row that has none


class PeriodSearch:
    """Sorts a table's columns by what they say of time, and reads them when they are asked for."""

    def __init__(self, table: DataTable) -> None:
        self._table = table
        self._parts: dict[str, NamedPart] = {}
        self._dates: list[str] = []
        self._counters: list[str] = []
        self.about_time: set[str] = set()  # such a column names no subject
        for name in table.cells.columns:
            if name not in (table.roles.target, table.roles.weight):
                self._sort(name)

    def _sort(self, name: str) -> None:
        cells, words = self._table.cells.columns[name], name_words(name)
        sample, named = cells.drop_null()[:_SAMPLE], named_part(name)
        if names_an_attribute_date(name) or duration_style(sample):
            pass
        elif looks_like_dates(sample):
            self._dates.append(name)
        elif part := find_part(name, cells, self._table.parser):
            self._parts[name] = part
        elif (named and not named.event) or (words and _COUNTERS.issuperset(words)):
            self._counters.append(name)
        elif names_a_moment(name):
            self._dates.append(name)
        else:
            return
        self.about_time.add(name)

    def _read(
        self, candidates: list[tuple[str, ...]], only_dates: bool = False
    ) -> Iterator[Period]:
        table = self._table
        for names in candidates[:_MOST_READ]:
            with suppress(InputError):  # it holds no time
                timeline, times = learn_timeline(TimeColumns(names), table.cells, table.parser)
                is_filled = np.mean(~np.isnan(times)) >= FILLED
                if is_filled and (timeline.format.are_dates or not only_dates):
                    yield Period(names, times)

    @cached_property
    def in_parts(self) -> list[Period]:
        """Dates that take several columns, or that are written as a period, such as 2021Q3."""
        events: dict[tuple[str, ...], dict[Part, str]] = defaultdict(dict)
        for name, (part, event) in self._parts.items():
            events[event].setdefault(part, name)
        chains = (
            tuple(map(parts.__getitem__, parts_of_a_date(parts))) for parts in events.values()
        )
        return list(self._read([*filter(None, chains), *self._holding(*WHOLE_PERIODS)]))

    def _holding(self, *parts: Part) -> list[tuple[str, ...]]:
        return [(name,) for name, found in self._parts.items() if found.part in parts]

    @cached_property
    def dates(self) -> list[Period]:
        return list(self._read([(name,) for name in self._dates], only_dates=True))

    @cached_property
    def on_the_calendar(self) -> list[Period]:
        years = self._read(self._holding("year"))  # not those that count 1, 2, 3
        real_years = [year for year in years if np.nanmin(year.times) >= FIRST_YEAR]
        return [*self.dates, *self.in_parts, *real_years]

    @cached_property
    def counted(self) -> list[Period]:
        """Waves, rounds and the like. A month counts only where the calendar year is untold."""
        names = list(self._counters)
        if not self.on_the_calendar:
            names += [name for name, found in self._parts.items() if not found.event]
        return list(self._read([(name,) for name in names]))
