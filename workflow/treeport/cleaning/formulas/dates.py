"""Operations on dates, which are whole seconds since 1970, here and in SQLite."""

from collections.abc import Callable
from functools import partial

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
    floats,
    numbers,
    on_floats,
)
from treeport.table.columns import Values
from treeport.table.dates import DAY

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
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


def seconds_sql(text: str) -> str:
    return f"CAST(STRFTIME('%s', {text}) AS REAL)"


def _field(code: str, seconds: str = "{0}", *moves: str) -> str:
    modifiers = "".join(f", '{move}'" for move in ("unixepoch", *moves))
    return f"CAST(STRFTIME('%{code}', {seconds}{modifiers}) AS INTEGER)"


def _part(function: Callable[[pa.Array], pa.Array], sql: str) -> Operation:
    return Operation((DATE,), NUMBER, lambda own: function(moments(own)).cast(ARROW[NUMBER]), sql)


def _periods(unit: str, seconds: Values) -> Values:
    """How many of the unit have begun, since a fixed one."""
    if unit in SECONDS:
        return np.floor((seconds - _MONDAY) / SECONDS[unit])
    own = moments(numbers(seconds))
    return np.floor((floats(pc.year(own)) * 12 + floats(pc.month(own)) - 1) / _MONTHS[unit])


def _periods_sql(unit: str, seconds: str) -> str:
    if unit in SECONDS:
        return f"FLOOR(({seconds} - {_MONDAY}.0) / {SECONDS[unit]})"
    return f"(({_field('Y', seconds)} * 12 + {_field('m', seconds)} - 1) / {_MONTHS[unit]})"


def _difference(unit: str) -> Operation:
    """The starts of a unit that lie between two dates; but whole weeks, as in DuckDB."""
    counted, per = ("day", 7) if unit == "week" else (unit, 1)

    def compute(start: Values, end: Values) -> Values:
        return np.trunc((_periods(counted, end) - _periods(counted, start)) / per)

    sql = f"({_periods_sql(counted, '{1}')} - {_periods_sql(counted, '{0}')})"
    sql = sql if per == 1 else f"TRUNC({sql} / {per})"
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

    if unit in SECONDS:
        sql = f"({_periods_sql(unit, '{0}')} * {SECONDS[unit]} + {_MONDAY})"
    else:
        back = f"-(({_field('m')} - 1) % {_MONTHS[unit]}) || ' months'"
        sql = seconds_sql(f"{{0}}, 'unixepoch', 'start of month', {back}")
    return Operation((DATE,), DATE, on_floats(compute), sql)


def moved(unit: str) -> Operation:
    """A date and a number of these units."""
    later = f"{{0}} + ROUND({{1}} * {SECONDS[unit]})"
    return Operation(
        (DATE, NUMBER),
        DATE,
        on_floats(lambda seconds, count: in_range(seconds + nearest(count * SECONDS[unit]))),
        f"CASE WHEN {later} BETWEEN {_EARLIEST} AND {_LATEST} THEN {later} END",
    )


def _make_date(year: Values, month: Values, day: Values) -> Values:
    year, month, day = np.trunc([year, month, day])
    is_valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(is_valid, year * 12 + month - 1, np.nan)
    seconds = _month_starts(months) + (day - 1) * DAY
    return np.where(seconds < _month_starts(months + 1), seconds, np.nan)


def _from_text(text: pa.Array) -> pa.Array:
    """Only a real date that is written as 2024-01-31, with or without a time."""
    text = pc.replace_substring(text, "T", " ")
    text = pc.replace_substring_regex(text, r"^.{10}$", r"\0 00:00")
    text = pc.replace_substring_regex(text, r"^.{16}$", r"\0:00")
    read = pc.strptime(text, "%Y-%m-%d %H:%M:%S", "s", error_is_null=True)
    read = pc.if_else(pc.equal(read.cast(ARROW[TEXT]), text), read, None)
    return numbers(in_range(floats(_seconds(read))))


def _from_text_sql(text: str) -> str:
    full = f"REPLACE({text}, 'T', ' ') || SUBSTR('{_MIDNIGHT}', LENGTH({text}) + 1)"
    is_real = f"DATETIME({text}, '+0 days') = {full} AND {text} >= '0001'"
    return f"CASE WHEN {is_real} THEN {seconds_sql(text)} END"


def _to_text(seconds: pa.Array) -> pa.Array:
    return pc.replace_substring(moments(seconds).cast(ARROW[TEXT]), " 00:00:00", "")


DAYS_BETWEEN = Operation(
    (DATE, DATE),
    NUMBER,
    on_floats(lambda end, start: (end - start) / DAY),
    f"(({{0}} - {{1}}) / {DAY}.0)",
)
FROM_TEXT = Operation((TEXT,), DATE, _from_text, _from_text_sql)
TO_TEXT = Operation((DATE,), TEXT, _to_text, "REPLACE(DATETIME({0}, 'unixepoch'), ' 00:00:00', '')")
FROM_SECONDS = Operation(
    (NUMBER,),
    DATE,
    on_floats(in_range),
    f"CASE WHEN {{0}} BETWEEN {_EARLIEST} AND {_LATEST} THEN FLOOR({{0}}) END",
)
PARTS = {
    "year": _part(pc.year, _field("Y")),
    "quarter": _part(pc.quarter, f"(({_field('m')} + 2) / 3)"),
    "month": _part(pc.month, _field("m")),
    # A week of the year is that of its Thursday.
    "week": _part(pc.iso_week, f"(({_field('j', '{0}', '-3 days', 'weekday 4')} + 6) / 7)"),
    "day": _part(pc.day, _field("d")),
    "dayofweek": _part(partial(pc.day_of_week, week_start=7), _field("w")),
    "isodow": _part(
        partial(pc.day_of_week, count_from_zero=False), f"(({_field('w')} + 6) % 7 + 1)"
    ),
    "dayofyear": _part(pc.day_of_year, _field("j")),
    "hour": _part(pc.hour, _field("H")),
    "minute": _part(pc.minute, _field("M")),
    "second": _part(pc.second, _field("S")),
    "epoch": _part(_seconds, "{0}"),
}
FUNCTIONS: dict[str, list[Operation]] = {
    **{name: [part] for name, part in PARTS.items()},
    "to_timestamp": [FROM_SECONDS],
    "make_date": [
        Operation(
            (NUMBER, NUMBER, NUMBER),
            DATE,
            on_floats(_make_date),
            _from_text_sql("PRINTF('%04d-%02d-%02d', {0}, {1}, {2})"),
        )
    ],
}
# The functions whose first argument is a unit, such as 'month'.
BY_UNIT: dict[str, dict[str, Operation]] = {
    "date_part": PARTS,
    "date_diff": {unit: _difference(unit) for unit in (*SECONDS, *_MONTHS)},
    "date_trunc": {unit: _start_of(unit) for unit in (*SECONDS, *_MONTHS)},
}
