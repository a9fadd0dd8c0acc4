"""The parts of a date that come round again, such as its weekday, and the hour of a clock time."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from treeport.cleaning.derivation import Derivation, SourceTable
from treeport.cleaning.formulas.dates import day_of_year_sql
from treeport.cleaning.formulas.terms import Scope
from treeport.cleaning.sql_text import SqlSource, SqlValue, case, date_field, sql_text, weekday
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import CATEGORY, DATE, NUMBER, Column, Values
from treeport.table.columns.spellings import RowIndices
from treeport.table.values.dates import DAY

Part = Literal["hour", "weekday", "month", "day of month", "day of year"]
PART_NAMES = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": (
        *("January", "February", "March", "April", "May", "June"),
        *("July", "August", "September", "October", "November", "December"),
    ),
}
CYCLE_DAYS: dict[Part, int] = {
    "hour": 1,
    "weekday": 7,
    "month": 365,
    "day of month": 30,
    "day of year": 365,
}
_WHOLE = 0.98  # of a cycle: a year of sales may lack its first holidays
_LONGEST_GAP = 0.125  # of a cycle; a longer one counts no more, so a stray date completes none
_MONTHLY = 24  # the days of the year that monthly dates have, leap years included
_SAMPLE, _BY_CHANCE = 20_000, 0.05


def numbered(part: Part, seconds: Values) -> Values:
    """The part of each date, as a number. Weekdays and months count from 0."""
    if part == "hour":
        return np.floor(seconds / 3600) % 24
    days = np.floor(seconds / DAY)
    if part == "weekday":
        return (days + 3) % 7  # 1970 began on a Thursday
    dates = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]")
    starts = dates.astype("datetime64[Y]" if part == "day of year" else "datetime64[M]")
    numbers = starts.astype(np.int64) % 12 if part == "month" else (dates - starts).astype(int) + 1
    return np.where(np.isnan(days), np.nan, numbers)


def covers_cycle(part: Part, seconds: Values) -> bool:
    """Whether the dates go once round the part's cycle. Each stands for the time until the next."""
    gaps, cycle = np.diff(np.unique(seconds[~np.isnan(seconds)])), CYCLE_DAYS[part] * DAY
    if not len(gaps):
        return False
    step = np.median(gaps)
    return bool(step + np.minimum(gaps, max(step, _LONGEST_GAP * cycle)).sum() >= _WHOLE * cycle)


def _p_value(part: Part, seconds: Values, outcomes: Outcomes) -> float:
    """Rows of one day are alike, so for a part of the calendar each day counts once."""
    if part != "hour" and not (outcomes.has_classes and outcomes.values.max() > 1):
        days, of_row, counts = np.unique(seconds // DAY, return_inverse=True, return_counts=True)
        if len(days) < len(seconds) / 2:
            means = np.bincount(of_row, outcomes.values) / counts
            seconds, outcomes = days * DAY, Outcomes(means, False)
    return outcomes.p_value(np.arange(len(seconds)), numbered(part, seconds).astype(int))


class DatePart(Derivation, frozen=True):
    of: Column
    part: Part

    @classmethod
    def learn(
        cls, of: Column, values: Values, rows: RowIndices, outcomes: Outcomes, seen: Values
    ) -> Iterator[Self]:
        """The parts that vary in these rows, and go with the outcome. Others would be noise.

        `seen` are the dates that the model will learn from, which must cover the part's cycle.
        """
        rows = rows[~np.isnan(values[rows])]
        rows = rows[:: 1 + len(rows) // _SAMPLE]
        kept: list[Part] = []
        for part in CYCLE_DAYS:
            is_whole = covers_cycle(part, seen) if of.kind == DATE else part == "hour"
            if not (is_whole and np.ptp(numbered(part, values[rows]))):
                continue
            if part == "day of year":  # too few rows share a day to test it, so the month speaks
                helps = "month" in kept and len(np.unique(numbered(part, values[rows]))) > _MONTHLY
            else:
                helps = _p_value(part, values[rows], outcomes.take(rows)) < _BY_CHANCE
            # A weekend may just move the busy hours, which the day's mean would not show.
            if helps or (part == "weekday" and kept):
                kept.append(part)
                yield cls(f"{part} of {of.name}", of, part)

    @property
    def reads(self) -> list[str]:
        return [self.of.name]

    @property
    def typed_inputs(self) -> list[Column]:
        return [self.of]

    @property
    def column(self) -> Column:
        if names := PART_NAMES.get(self.part):
            return Column(self.name, CATEGORY, names, has_missing=self.of.has_missing)
        return Column(self.name, NUMBER, whole=True, has_missing=self.of.has_missing)

    def apply(self, source: SourceTable) -> pa.Array:
        numbers = pa.array(numbered(self.part, source.values(self.of)), from_pandas=True)
        if self.part not in PART_NAMES:
            return numbers
        return pa.array(PART_NAMES[self.part], pa.large_string()).take(numbers.cast(pa.int8()))

    def to_sql(self, row: SqlSource) -> SqlValue:
        seconds = row.value(self.of)
        if self.part == "day of year":
            return SqlValue(day_of_year_sql(Scope(row, self.name), seconds), "number")
        number = {
            "hour": date_field("hour", seconds),
            "weekday": weekday(1, seconds),
            "month": f"{date_field('month', seconds)} - 1",
            "day of month": date_field("day", seconds),
        }[self.part]
        if self.part not in PART_NAMES:
            return SqlValue(number, "number")
        names = ((str(code), sql_text(name)) for code, name in enumerate(PART_NAMES[self.part]))
        return SqlValue(case(names, of=number))
