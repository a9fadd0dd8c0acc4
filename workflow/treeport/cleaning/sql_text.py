"""Names, values and small expressions in portable SQL. Whatever a name or value holds stays text.

Portable SQL is what sqlglot reads by default. Its functions in lower case are treeport's own, for
the things that engines do differently: `export/sql/engines.py` says what each one means.
"""

import string
from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

from treeport.table.columns.column import Column
from treeport.table.values.dates import DAY
from treeport.table.values.numbers import LARGEST

DIGITS = string.digits
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}


class SqlValue(NamedTuple):
    """A derived column's SQL, before it is typed. A date is a number of seconds since 1970."""

    sql: str
    holds: Literal["text", "number", "date"] = "text"


class SqlSource(Protocol):
    """A row inside a query, as `SourceTable` is a table in memory. Each method returns SQL."""

    def let(self, name: str, sql: str) -> str:
        """Computes a value once, in a step of its own, under about this name."""

    def text(self, name: str) -> str:
        """A cell's trimmed text, or NULL if it is missing."""

    def value(self, column: Column) -> str:
        """A number, seconds since 1970 or a category's usual spelling, or NULL if it is missing."""

    def is_among(self, name: str, text: str, column: Column) -> str:
        """Whether a text means one of the column's categories. `name` is for `give_up`."""

    def give_up(self, name: str, condition: str) -> None:
        """Rows that meet the condition get no answer, as SQL cannot read this column's cell."""


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_list(texts: Iterable[str]) -> str:
    return f"({', '.join(map(sql_text, texts))})"


def sql_number(value: float) -> str:
    """SQL has no infinity. No value in a query lies beyond the largest float."""
    return repr(max(-LARGEST, min(float(value), LARGEST)))


def sql_value(column: Column, value: float) -> str:
    return sql_text(column.levels[int(value)]) if column.has_levels else sql_number(value)


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", of: str = "") -> str:
    """Each branch is a condition, or a value that `of` may have, and then its result."""
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in branches)
    ending = "END" if otherwise == "NULL" else f"ELSE {otherwise} END"
    return f"CASE {of} {whens} {ending}" if whens else otherwise


def fits(text: str, *patterns: str) -> str:
    """Whether the whole text fits any of these patterns, which have *, ? and [a-z] as a shell's."""
    tests = [f"fits({text}, {sql_text(pattern)})" for pattern in patterns]
    return tests[0] if len(tests) == 1 else f"({' OR '.join(tests)})"


def one_of(characters: str) -> str:
    """The pattern for any one of these characters."""
    return f"[{characters}]" if len(characters) > 1 or characters in "*?[" else characters


def after(text: str, count: str | int) -> str:
    """The text without its first characters."""
    start = count + 1 if isinstance(count, int) else f"{count} + 1"
    return f"SUBSTRING({text}, {start}, n_characters({text}))"


def up_to(text: str, mark: str) -> str:
    """What stands before the first mark, or all of the text."""
    mark = sql_text(mark)
    return f"SUBSTRING({text}, 1, STR_POSITION({text} || {mark}, {mark}) - 1)"


def first_run(text: str, characters: str) -> str:
    """The run of these characters with which the text begins."""
    rest = f"trim_start({text}, {sql_text(characters)})"
    return f"SUBSTRING({text}, 1, n_characters({text}) - n_characters({rest}))"


def last_run(text: str, characters: str) -> str:
    return after(text, f"n_characters(trim_end({text}, {sql_text(characters)}))")


def clipped(number: str, low: str, high: str, within: str | None = None) -> str:
    """`within` is the result between the ends, if that is not the number itself."""
    return case([(f"{number} < {low}", low), (f"{number} > {high}", high)], within or number)


def truncated(number: str) -> str:
    return f"(SIGN({number}) * FLOOR(ABS({number})))"


def rounded(number: str) -> str:
    """Halves go away from zero."""
    return f"(SIGN({number}) * FLOOR(ABS({number}) + 0.5))"


def rounded_to_even(number: str) -> str:
    is_half = f"{number} - FLOOR({number}) = 0.5"
    return f"CASE WHEN {is_half} THEN 2 * FLOOR({number} / 2 + 0.5) ELSE {rounded(number)} END"


def modulo(number: str, length: int) -> str:
    """The remainder, which is never negative."""
    return f"({number} - {length} * FLOOR({number} / {length}))"


def days_of(seconds: str) -> str:
    return f"FLOOR({seconds} / {DAY})"


def date_field(name: str, seconds: str) -> str:
    """The year, month, day, hour, minute or second."""
    if name in ("year", "month", "day"):
        return f"{name}_of({days_of(seconds)})"
    return modulo(f"FLOOR({seconds} / {SECONDS[name]})", 24 if name == "hour" else 60)


def weekday(first: int, seconds: str) -> str:
    """From 0, for weeks that begin on Sunday (0) or Monday (1)."""
    return modulo(f"({days_of(seconds)} + {4 - first})", 7)


def midnight(year: str, month: str, day: str) -> str:
    """Seconds since 1970. Years start in March here, so leap days are last."""
    shifted = f"({year} + FLOOR(({month} - 3) / 12))"
    leap_days = f"FLOOR({shifted} / 4) - FLOOR({shifted} / 100) + FLOOR({shifted} / 400)"
    in_year = f"FLOOR((153 * {modulo(f'({month} - 3)', 12)} + 2) / 5)"
    return f"((365 * {shifted} + {leap_days} + {in_year} + {day} - 719469) * {DAY})"


def is_real_day(year: str, month: str, day: str) -> str:
    is_leap = f"{modulo(year, 4)} = 0 AND ({modulo(year, 100)} > 0 OR {modulo(year, 400)} = 0)"
    lengths = [(f"{month} IN (4, 6, 9, 11)", "30"), (f"{month} <> 2", "31"), (is_leap, "29")]
    return (
        f"{year} BETWEEN 1 AND 9999 AND {month} BETWEEN 1 AND 12 "
        f"AND {day} BETWEEN 1 AND {case(lengths, '28')}"
    )
