"""The ways in which one or more columns give a time, each of which reads it as one number."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from treeport.cleaning.derivation import SourceTable
from treeport.dataset.rows.calendar_parts import Part, read_part
from treeport.table.columns.column import Column
from treeport.table.values.dates import DAY, date_text
from treeport.trees.compiled import Array

SECONDS_IN: dict[Part, int] = {
    "week": 7 * DAY,
    "day": DAY,
    "day of year": DAY,
    "hour": 3600,
    "minute": 60,
}
_MONTHS_IN: dict[Part, int] = {
    "year": 12,
    "quarter": 3,
    "month": 1,
    "year and quarter": 1,
    "year and month": 1,
}
_COUNTED_FROM_ONE = ("quarter", "month", "week", "day", "day of year")


class TimeField(NamedTuple):
    """One of a time's columns. It is read as its `part` if it has one, and else by its type."""

    column: Column
    part: Part | None = None
    first_year: int | None = None  # of the hundred that a two-digit year can mean

    def read(self, source: SourceTable) -> Array:
        if self.part is None:
            return source.values(self.column)
        values = read_part(self.part, source.cells[self.column.name], source.parser)
        if self.first_year is None:
            return values
        return np.where(values < 100, (values - self.first_year) % 100 + self.first_year, values)

    def elapsed(self, source: SourceTable) -> Array:
        return self.read(source) - (self.part in _COUNTED_FROM_ONE)


@dataclass(frozen=True)
class Timestamps:
    """A date, and any columns that give the time of day. A row without that is at midnight."""

    are_dates: ClassVar = True
    date: TimeField
    within_day: tuple[TimeField, ...] = ()

    def read(self, source: SourceTable) -> Array:
        seconds = self.date.read(source)
        for field in self.within_day:
            if field.column.name in source.cells:
                unit = SECONDS_IN[field.part] if field.part else 1
                seconds = seconds + unit * np.nan_to_num(field.read(source))
        return seconds

    def text(self, time: float) -> str:
        return self.date.column.text(time)


@dataclass(frozen=True)
class CalendarDates:
    """A date in parts, from the year down. A quarter or a month stands for its first day."""

    are_dates: ClassVar = True
    fields: dict[Part, TimeField]

    def read(self, source: SourceTable) -> Array:
        elapsed = {part: field.elapsed(source) for part, field in self.fields.items()}
        months, seconds = (
            np.sum([units[part] * elapsed[part] for part in elapsed if part in units], axis=0)
            for units in (_MONTHS_IN, SECONDS_IN)
        )
        starts = np.nan_to_num(months - 12 * 1970).astype(np.int64).astype("datetime64[M]")
        times = starts.astype("datetime64[s]").astype(np.int64) + seconds
        return np.where(np.isnan(months), np.nan, times)

    def text(self, time: float) -> str:
        date = date_text(time, with_time=False)
        if SECONDS_IN.keys() & self.fields:
            return date
        is_quarter = {"quarter", "year and quarter"} & self.fields.keys()
        return f"{date[:4]} Q{(int(date[5:7]) + 2) // 3}" if is_quarter else date[:7]


class Digit(NamedTuple):
    """A column that orders the rows which agree in those before it, as a round in a season."""

    field: TimeField
    least: float
    size: float  # the length of its range, with room for both ends


@dataclass(frozen=True)
class Numbers:
    """A number, such as a year, and the columns that break its ties."""

    are_dates: ClassVar = False
    first: TimeField
    digits: tuple[Digit, ...] = ()

    def read(self, source: SourceTable) -> Array:
        times = self.first.read(source)
        for field, least, size in self.digits:
            times = times * size + np.clip(field.read(source) - least, 0, size - 1)
        return times

    def text(self, time: float) -> str:
        texts: list[str] = []
        for field, least, size in reversed(self.digits):
            time, rest = divmod(time, size)
            texts.insert(0, field.column.text(least + rest))
        return "/".join([self.first.column.text(time), *texts])


TimeFormat = Timestamps | CalendarDates | Numbers
