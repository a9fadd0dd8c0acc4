"""The hour, weekday, month and day of the month of a date, and the hour of a clock time."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
import pyarrow as pa

from treeport.cleaning.derivation import Derivation, SourceTable
from treeport.cleaning.sql_text import SqlSource, SqlValue, case, date_field, sql_text, weekday
from treeport.table.columns.association import Outcomes
from treeport.table.columns.column import CATEGORY, DATE, NUMBER, Column, Values
from treeport.table.columns.spellings import RowIndices
from treeport.table.values.dates import DAY

Part = Literal["hour", "weekday", "month", "day of month"]
PART_NAMES = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": (
        *("January", "February", "March", "April", "May", "June"),
        *("July", "August", "September", "October", "November", "December"),
    ),
}
# Until a cycle has come round again, its part says nothing that the date itself does not.
DAYS_NEEDED: dict[Part, int] = {"hour": 1, "weekday": 7, "month": 365, "day of month": 60}
_SAMPLE, _BY_CHANCE = 20_000, 0.05


def numbered(part: Part, seconds: Values) -> Values:
    """The part of each date, as a number. Weekdays and months count from 0."""
    if part == "hour":
        return np.floor(seconds / 3600) % 24
    days = np.floor(seconds / DAY)
    if part == "weekday":
        return (days + 3) % 7  # 1970 began on a Thursday
    dates = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    numbers = months.astype(np.int64) % 12 if part == "month" else (dates - months).astype(int) + 1
    return np.where(np.isnan(days), np.nan, numbers)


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
        cls, of: Column, values: Values, rows: RowIndices, outcomes: Outcomes
    ) -> Iterator[Self]:
        """The parts that vary in these rows, and go with the outcome. Others would be noise."""
        rows = rows[~np.isnan(values[rows])]
        rows, span = rows[:: 1 + len(rows) // _SAMPLE], np.ptp(values[rows])
        kept: list[Part] = []
        for part, n_days in DAYS_NEEDED.items():
            numbers = numbered(part, values[rows]).astype(int)
            if not np.ptp(numbers) or (span <= n_days * DAY if of.kind == DATE else part != "hour"):
                continue
            # A weekend may just move the busy hours, which the day's mean would not show.
            if _p_value(part, values[rows], outcomes.take(rows)) < _BY_CHANCE or (
                part == "weekday" and kept
            ):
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
