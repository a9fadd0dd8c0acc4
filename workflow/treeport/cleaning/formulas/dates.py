"""Operations on dates, which are whole seconds since 1970, here and in SQL."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treeport.cleaning.formulas.maths import nearest
from treeport.cleaning.formulas.terms import (
    ARROW,
    DATE,
    NUMBER,
    TEXT,
    Operation,
    Scope,
    floats,
    numbers,
    on_floats,
)
from treeport.cleaning.sql_text import (
    SECONDS,
    after,
    case,
    date_field,
    days_of,
    fits,
    is_real_day,
    midnight,
    rounded,
    sql_text,
    truncated,
    weekday,
)
from treeport.table.columns.column import Values
from treeport.table.values.dates import DAY

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_EARLIEST, _LATEST = -62_135_596_800, 253_402_300_799  # the years 1 to 9999
_MIDNIGHT = "0000-00-00 00:00:00"
_MONDAY = 4 * DAY  # the first of 1970


def moments(seconds: pa.Array) -> pa.Array:
    return seconds.cast(pa.int64()).cast(pa.timestamp("s"))


def _seconds(moments: pa.Array) -> pa.Array:
    return moments.cast(pa.int64()).cast(ARROW[DATE])


def in_range(seconds: Values) -> Values:
    return np.where((seconds >= _EARLIEST) & (seconds <= _LATEST), np.floor(seconds), np.nan)


def in_range_sql(seconds: str) -> str:
    return f"CASE WHEN {seconds} BETWEEN {_EARLIEST} AND {_LATEST} THEN FLOOR({seconds}) END"


def day_of_year_sql(scope: Scope, seconds: str) -> str:
    new_year = midnight(scope.let(date_field("year", seconds)), "1", "1")
    return f"({days_of(f'({seconds} - {new_year})')} + 1)"


def _week_sql(scope: Scope, seconds: str) -> str:
    """A week of the year is that of its Thursday."""
    thursday = scope.let(f"{seconds} + (3 - {weekday(1, seconds)}) * {DAY}")
    return f"FLOOR(({scope.let(day_of_year_sql(scope, thursday))} + 6) / 7)"


def _part(function: Callable[[pa.Array], pa.Array], sql: str | Callable[..., str]) -> Operation:
    def compute(seconds: pa.Array) -> pa.Array:
        return function(moments(seconds)).cast(ARROW[NUMBER])

    return Operation((DATE,), NUMBER, compute, sql, in_steps=callable(sql))


def _periods(unit: str, seconds: Values) -> Values:
    """How many of the unit have begun, since a fixed one."""
    if unit in SECONDS:
        return np.floor((seconds - _MONDAY) / SECONDS[unit])
    times = moments(numbers(seconds))
    return np.floor((floats(pc.year(times)) * 12 + floats(pc.month(times)) - 1) / _MONTHS[unit])


def _periods_sql(unit: str, seconds: str) -> str:
    if unit in SECONDS:
        return f"FLOOR(({seconds} - {_MONDAY}.0) / {SECONDS[unit]})"
    months = f"{date_field('year', seconds)} * 12 + {date_field('month', seconds)} - 1"
    return f"FLOOR(({months}) / {_MONTHS[unit]})"


def _difference(unit: str) -> Operation:
    """The starts of a unit that lie between two dates; but whole weeks, as in DuckDB."""
    counted, per = ("day", 7) if unit == "week" else (unit, 1)

    def compute(start: Values, end: Values) -> Values:
        return np.trunc((_periods(counted, end) - _periods(counted, start)) / per)

    sql = f"({_periods_sql(counted, '{1}')} - {_periods_sql(counted, '{0}')})"
    sql = sql if per == 1 else truncated(f"{sql} / {per}")
    return Operation((DATE, DATE), NUMBER, on_floats(compute), sql)


def _month_starts(months: Values) -> Values:
    """Months count from January of the year 0."""
    since_1970 = (np.nan_to_num(months) - 1970 * 12).astype(np.int64).astype("datetime64[M]")
    return np.where(np.isnan(months), np.nan, since_1970.astype("datetime64[s]").astype(np.int64))


def _start_of(unit: str) -> Operation:
    def compute(seconds: Values) -> Values:
        if unit in SECONDS:
            return _periods(unit, seconds) * SECONDS[unit] + _MONDAY
        return _month_starts(_periods(unit, seconds) * _MONTHS[unit])

    def sql(scope: Scope, seconds: str) -> str:
        if unit in SECONDS:
            return f"({_periods_sql(unit, seconds)} * {SECONDS[unit]} + {_MONDAY})"
        length = _MONTHS[unit]
        month = f"FLOOR(({date_field('month', seconds)} - 1) / {length}) * {length} + 1"
        return scope.let(midnight(scope.let(date_field("year", seconds)), scope.let(month), "1"))

    return Operation((DATE,), DATE, on_floats(compute), sql, in_steps=True)


@cache
def date_add(unit: str) -> Operation:
    """Adds a number of these units to a date."""
    later = "({0} + " + rounded(f"{{1}} * {SECONDS[unit]}") + ")"
    return Operation(
        (DATE, NUMBER),
        DATE,
        on_floats(lambda seconds, count: in_range(seconds + nearest(count * SECONDS[unit]))),
        in_range_sql(later),
    )


def _make_date(year: Values, month: Values, day: Values) -> Values:
    year, month, day = np.trunc([year, month, day])
    is_valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(is_valid, year * 12 + month - 1, np.nan)
    seconds = _month_starts(months) + (day - 1) * DAY
    return np.where(seconds < _month_starts(months + 1), seconds, np.nan)


def _make_date_sql(scope: Scope, *numbers: str) -> str:
    parts = [scope.let(truncated(number)) for number in numbers]
    return case([(is_real_day(*parts), midnight(*parts))])


def _from_text(text: pa.Array) -> pa.Array:
    """Only a real date that is written as 2024-01-31, with or without a time."""
    text = pc.replace_substring(text, "T", " ")
    text = pc.replace_substring_regex(text, r"^.{10}$", r"\0 00:00")
    text = pc.replace_substring_regex(text, r"^.{16}$", r"\0:00")
    read = pc.strptime(text, "%Y-%m-%d %H:%M:%S", "s", error_is_null=True)
    read = pc.if_else(pc.equal(read.cast(ARROW[TEXT]), text), read, None)
    return numbers(in_range(floats(_seconds(read))))


def _from_text_sql(scope: Scope, text: str) -> str:
    length = f"n_characters({text})"
    full = f"REPLACE({text}, 'T', ' ') || {after(sql_text(_MIDNIGHT), length)}"
    full = scope.let(case([(f"{length} IN (10, 16, 19)", full)]))
    is_shaped = fits(full, "9999-99-99 99:[0-5]9:[0-5]9".replace("9", "[0-9]"))
    year, month, day, hour, minute, second = (
        scope.let(case([(is_shaped, f"parse_number(SUBSTRING({full}, {start}, {count}))")]))
        for start, count in ((1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2))
    )
    seconds = f"{midnight(year, month, day)} + {hour} * 3600 + {minute} * 60 + {second}"
    return case([(f"{is_real_day(year, month, day)} AND {hour} < 24", seconds)])


def as_text(scope: Scope, seconds: str) -> str:
    """SQL for a date as 2024-01-31 00:00:00."""
    parts = []
    fields = ("year", "month", "day", "hour", "minute", "second")
    for name, mark in zip(fields, [*"-- ::", ""], strict=True):
        width = 4 if name == "year" else 2
        padded = f"as_text(as_integer({scope.let(date_field(name, seconds))} + {10**width}))"
        parts.append(f"SUBSTRING({padded}, 2, {width}) || '{mark}'")
    return scope.let(f"exact({' || '.join(parts)})")


def _to_text(seconds: pa.Array) -> pa.Array:
    return pc.replace_substring(moments(seconds).cast(ARROW[TEXT]), " 00:00:00", "")


DAYS_BETWEEN = Operation(
    (DATE, DATE),
    NUMBER,
    on_floats(lambda end, start: (end - start) / DAY),
    f"(({{0}} - {{1}}) / {DAY}.0)",
)
FROM_TEXT = Operation((TEXT,), DATE, _from_text, _from_text_sql, in_steps=True)
TO_TEXT = Operation(
    (DATE,),
    TEXT,
    _to_text,
    lambda scope, seconds: f"REPLACE({as_text(scope, seconds)}, ' 00:00:00', '')",
    in_steps=True,
)
FROM_SECONDS = Operation((NUMBER,), DATE, on_floats(in_range), in_range_sql("{0}"))
_MAKE_DATE = Operation((NUMBER,) * 3, DATE, on_floats(_make_date), _make_date_sql, in_steps=True)
PARTS = {
    "year": _part(pc.year, date_field("year", "{0}")),
    "quarter": _part(pc.quarter, f"FLOOR(({date_field('month', '{0}')} + 2) / 3)"),
    "month": _part(pc.month, date_field("month", "{0}")),
    "week": _part(pc.iso_week, _week_sql),
    "day": _part(pc.day, date_field("day", "{0}")),
    "dayofweek": _part(partial(pc.day_of_week, week_start=7), weekday(0, "{0}")),
    "isodow": _part(partial(pc.day_of_week, count_from_zero=False), f"({weekday(1, '{0}')} + 1)"),
    "dayofyear": _part(pc.day_of_year, day_of_year_sql),
    "hour": _part(pc.hour, date_field("hour", "{0}")),
    "minute": _part(pc.minute, date_field("minute", "{0}")),
    "second": _part(pc.second, date_field("second", "{0}")),
    "epoch": _part(_seconds, "{0}"),
}
FUNCTIONS: dict[str, list[Operation]] = {
    **{name: [part] for name, part in PARTS.items()},
    "to_timestamp": [FROM_SECONDS],
    "make_date": [_MAKE_DATE],
}
# The functions whose first argument is a unit, such as 'month'.
BY_UNIT: dict[str, dict[str, Operation]] = {
    "date_part": PARTS,
    "date_diff": {unit: _difference(unit) for unit in (*SECONDS, *_MONTHS)},
    "date_trunc": {unit: _start_of(unit) for unit in (*SECONDS, *_MONTHS)},
}
