"""SQL that reads dates and durations as seconds, as `table/values/` does."""

import string
from itertools import product
from typing import NamedTuple

from treeport.cleaning.date_parts import PART_NAMES
from treeport.cleaning.sql_text import (
    DIGITS,
    SqlSource,
    after,
    case,
    first_run,
    fits,
    is_real_day,
    last_run,
    midnight,
    modulo,
    rounded_to_even,
    sql_list,
    sql_text,
    up_to,
)
from treeport.table.columns.column import Column
from treeport.table.values.clocks import IN_UTC
from treeport.table.values.dates import DAY, NUMBER_DATE_RANGES, SERIAL_OF_1970
from treeport.table.values.durations import IN_WORDS, TIME_UNITS

# The shapes of dates, with 9 for a digit, m for a month's name and - for any of - / and a point.
_SHORT, _YEARS = ("9", "99"), ("99", "9999")
_YEAR_FIRST = [f"9999-{month}-{day}" for month, day in product(_SHORT, _SHORT)]
_YEAR_LAST = ["-".join(parts) for parts in product(_SHORT, _SHORT, _YEARS)]
_NAME_SECOND = [mark.join((day, "m", year)) for mark, day, year in product("- ", _SHORT, _YEARS)]
_NAME_FIRST = [f"m {day}{comma} 9999" for day, comma in product(_SHORT, ("", ","))]
_NAME_AND_YEAR = ["m 9999", "m-9999", "m-99"]


class _Clock(NamedTuple):
    """The parts of a text such as "2024-01-31 10:30:05 pm". All are NULL if it has no time."""

    before: str
    hours: str  # as text
    minutes: str
    seconds: str  # NULL if it has none
    ending: str


def _clock(row: SqlSource, name: str, text: str) -> _Clock:
    has_time = fits(text, "*[0-9]:[0-5][0-9]*")
    head = row.let(f"{name} head", case([(has_time, up_to(text, ":"))]))
    tail = row.let(f"{name} tail", after(text, f"n_characters({head}) + 1"))
    times = row.let(f"{name} times", first_run(tail, f"{DIGITS}:."))
    has_seconds = (
        f"{fits(times, '[0-5][0-9]:[0-5][0-9]', '[0-5][0-9]:[0-5][0-9].[0-9]*')} "
        f"AND parse_number({after(times, 3)}) IS NOT NULL"
    )
    is_sound = f"{fits(times, '[0-5][0-9]')} OR {has_seconds}"
    return _Clock(
        row.let(f"{name} before", f"trim_end({head}, '{DIGITS}')"),
        row.let(f"{name} hours", last_run(head, DIGITS)),
        row.let(f"{name} minutes", case([(is_sound, f"parse_number(SUBSTRING({times}, 1, 2))")])),
        row.let(f"{name} seconds", f"parse_number({after(times, 3)})"),
        row.let(f"{name} ending", after(tail, f"n_characters({times})")),
    )


def _of_half_day(hours: str, ending: str) -> str:
    return f"{modulo(hours, 12)} + CASE WHEN {fits(ending, '*p*')} THEN 12 ELSE 0 END"


def _in_words(row: SqlSource, name: str, text: str) -> str:
    """A duration such as "2 hours 50 min", by way of "2h50m"."""
    short = row.let(f"{name} words", case([(fits(text, "pt*"), after(text, 2))], text))
    for letters in ("wdh", "ms"):  # in two steps, for the depth of the calls
        for letter in letters:
            for word in TIME_UNITS[letter][1]:
                short = f"REPLACE({short}, '{word}', '{letter}')"
        short = row.let(f"{name} letters", short)
    is_joined = f"NOT {fits(short, '*[0-9.] [0-9.]*', '*[^a-z],*', '* .*', '*  *', ' *', ',*')}"
    is_joined += f" AND NOT {fits(short, '*[^0-9].*', '*.[^0-9]*', '.*')}"
    short = row.let(
        f"{name} short", case([(is_joined, f"REPLACE(REPLACE({short}, ',', ''), ' ', '')")])
    )
    amounts, pieces = [], []
    for letter, (length, _) in TIME_UNITS.items():
        has_it = fits(short, f"*[0-9]{letter}*")
        digits = row.let(
            f"{name} {letter}", case([(has_it, last_run(up_to(short, letter), f"{DIGITS}."))])
        )
        amounts.append(case([(f"{digits} IS NULL", "0")], f"parse_number({digits}) * {length}"))
        pieces.append(case([(f"{digits} IS NULL", "''")], f"{digits} || {sql_text(letter)}"))
    is_whole = f"n_characters({short}) > 0 AND {short} = {' || '.join(pieces)}"
    return case([(is_whole, " + ".join(amounts))])


def read_duration(row: SqlSource, column: Column, text: str) -> str:
    name = column.name
    text = row.let(f"{name} lower", f"fold({text})")
    clock = _clock(row, name, text)
    count = row.let(f"{name} count", up_to(clock.before, " "))
    variants = product(("", "s"), ("", ","), ("", "+"))
    words = [f" day{plural}{comma} {plus}|" for plural, comma, plus in variants]
    has_days = (
        f"{after(clock.before, f'n_characters({count})')} || '|' IN {sql_list(words)} "
        f"AND NOT {fits(count, '*[^-0-9]*')}"
    )
    days = case([(f"n_characters({clock.before}) = 0", "0"), (has_days, f"parse_number({count})")])
    hours = row.let(f"{name} hour", f"parse_number({clock.hours})")
    halves = ["".join(parts) for parts in product(("", " "), "ap", ("", "m", ".m."))]
    on_the_day = [
        (f"n_characters({clock.ending}) = 0", hours),
        (f"{clock.ending} IN {sql_list(halves)}", _of_half_day(hours, clock.ending)),
    ]
    total = f"({days}) * {DAY} + ({case(on_the_day)}) * 3600 + {clock.minutes} * 60"
    short = f"({total}) / 60" if column.style == "m:ss" else total
    value = case([(f"{clock.seconds} IS NULL", short)], f"{total} + {clock.seconds}")
    # An engine writes an interval of whole days as 2 days, with no time.
    may_be_one = fits(text, "*[0-9]:[0-5][0-9]*", "*[0-9] day*", "*[0-9] mon*", "*[0-9] year*")
    if column.style == IN_WORDS:
        value = f"COALESCE({value}, {_in_words(row, name, text)})"
        may_be_one = f"({may_be_one} OR {fits(text, '*[0-9]*[a-z]*')})"
    value = row.let(f"{name} value", value)
    row.give_up(name, f"{value} IS NULL AND {may_be_one}")
    return value


def _time_of_day(row: SqlSource, column: Column, clock: _Clock) -> str:
    """Seconds after midnight on the column's clock."""
    name = column.name
    hours = row.let(f"{name} hour", f"parse_number({clock.hours})")
    zone = row.let(f"{name} zone", f"trim_start({clock.ending}, ' ')")
    offset = row.let(f"{name} offset", f"REPLACE({zone}, ':', '') || '00'")
    ahead = (
        f"(parse_number(SUBSTRING({offset}, 2, 2)) * 60 + parse_number(SUBSTRING({offset}, 4, 2))) "
        f"* CASE WHEN {fits(zone, '-*')} THEN -1 ELSE 1 END"
    )
    has_offset = fits(zone, "[-+][01][0-9]", "[-+][01][0-9]:[0-5][0-9]", "[-+][01][0-9][0-5][0-9]")
    if column.clock == IN_UTC:
        in_utc, offset_time = f"{hours} * 60", f"{hours} * 60 - {ahead}"
    elif column.clock.zone:  # an offset that is not the zone's own would have to be converted
        known = ", ".join(str(seconds // 60) for seconds in column.clock.offsets) or "NULL"
        in_utc, offset_time = (
            case([(f"{minutes_ahead} IN ({known})", f"{hours} * 60")])
            for minutes_ahead in ("0", ahead)
        )
    else:
        in_utc = offset_time = f"{hours} * 60"
    has_half_day = f"{zone} IN ('am', 'pm') AND {hours} BETWEEN 1 AND 12"
    minutes = [
        (f"{hours} > 23 OR n_characters({clock.hours}) > 2", "NULL"),
        (f"{zone} = ''", f"{hours} * 60"),
        (f"{zone} IN ('z', 'utc')", in_utc),
        (has_half_day, f"({_of_half_day(hours, zone)}) * 60"),
        (has_offset, offset_time),
    ]
    seconds = f"({case(minutes)} + {clock.minutes}) * 60 + COALESCE({clock.seconds}, 0)"
    is_joined = fits(clock.before, "*[0-9][ t]", "*[0-9], ")
    return row.let(f"{name} time", case([(f"{clock.before} IS NULL", "0"), (is_joined, seconds)]))


def _day(row: SqlSource, name: str, year: str, month: str, day: str) -> str:
    parts = {"year": year, "month": month, "day": day}
    year, month, day = (row.let(f"{name} {part}", sql) for part, sql in parts.items())
    is_real = f"{year} >= 1000 AND {is_real_day(year, month, day)}"
    return row.let(f"{name} midnight", case([(is_real, midnight(year, month, day))]))


def _written_day(row: SqlSource, column: Column, date: str) -> str:
    name = column.name
    word = row.let(f"{name} word", f"trim_both({date}, '{DIGITS}-, ')")
    nines = row.let(f"{name} nines", f"swap({date}, '{DIGITS[:-1]}', '{'9' * 9}')")
    shape = row.let(
        f"{name} shape", case([(f"{word} = ''", nines)], f"REPLACE({nines}, {word}, 'm')")
    )
    inner = f"trim_both(trim_both({date}, '{DIGITS}'), '{string.ascii_lowercase}-, ')"
    runs = {"first": first_run(date, DIGITS), "middle": inner, "last": last_run(date, DIGITS)}
    texts = {key: row.let(f"{name} {key} text", sql) for key, sql in runs.items()}
    first, middle, last = (
        row.let(f"{name} {key}", f"parse_number({sql})") for key, sql in texts.items()
    )
    months = (
        (f"{word} IN {sql_list(dict.fromkeys((month[:3], month)))}", str(number))
        for number, month in enumerate(map(str.lower, PART_NAMES["month"]), 1)
    )
    named = row.let(f"{name} named month", case(months))
    first_year = column.first_year
    in_window = f"{first_year} + {modulo(f'({last} - {first_year})', 100)}"
    year = row.let(
        f"{name} last year", case([(f"n_characters({texts['last']}) = 4", last)], in_window)
    )

    # Unless training showed the order of day and month, only a cell that shows it is read.
    year_last = f"{shape} IN {sql_list(_YEAR_LAST)}"
    shown = {True: f"{first} > 12 OR {first} = {middle}", False: f"{middle} > 12"}
    orders = {True: (year, middle, first), False: (year, first, middle)}
    forms = {
        f"{shape} IN {sql_list(_YEAR_FIRST)}": (first, middle, last),
        f"{shape} = '9999-99' AND {first} BETWEEN 1900 AND 2099": (first, last, "1"),
        f"{shape} IN {sql_list(_NAME_SECOND)}": (year, named, first),
        f"{shape} IN {sql_list(_NAME_FIRST)}": (year, named, middle),
        f"{shape} IN {sql_list(_NAME_AND_YEAR)}": (year, named, "1"),
    }
    if column.day_first is None:
        forms |= {f"{year_last} AND ({shown[order]})": orders[order] for order in orders}
    else:
        forms[year_last] = orders[column.day_first]
    form = row.let(f"{name} form", case((test, str(key)) for key, test in enumerate(forms)))
    fields = (
        case(((str(key), sql) for key, sql in enumerate(field)), of=form)
        for field in zip(*forms.values(), strict=True)
    )
    return _day(row, name, *fields)


def date_from_number(row: SqlSource, column: Column, number: str) -> str:
    low, high = NUMBER_DATE_RANGES[column.style]
    number = row.let(f"{column.name} count", case([(f"{number} BETWEEN {low} AND {high}", number)]))
    if column.style == "yyyymmdd":
        month = modulo(f"FLOOR({number} / 100)", 100)
        return _day(row, column.name, f"FLOOR({number} / 10000)", month, modulo(number, 100))
    if column.style == "serial":
        seconds = row.let(f"{column.name} serial", f"({number} - {SERIAL_OF_1970}) * {DAY}")
        return rounded_to_even(seconds)
    return f"{number} / 1000" if column.style == "unix_ms" else number


def read_date(row: SqlSource, column: Column, text: str, is_typed: str, is_local: bool) -> str:
    """`is_local` says that typed timestamps were given as a named zone shows them."""
    name = column.name
    text = row.let(f"{name} lower", f"fold({text})")
    clock = _clock(row, name, text)
    date = f"COALESCE(trim_end({clock.before}, ' t,'), {text})"
    date = row.let(f"{name} date", f"swap({date}, '/.', '--')")
    value = f"{_written_day(row, column, date)} + {_time_of_day(row, column, clock)}"
    if column.style:
        number = row.let(f"{name} number", f"parse_number({text})")
        value = f"COALESCE({value}, {date_from_number(row, column, number)})"
    value = row.let(f"{name} value", value)
    if column.clock != IN_UTC:
        # A typed timestamp has lost its own offset: what it shows is the session's.
        is_unplaced = fits(clock.ending, "*[-+]*")
        if column.clock.offsets and not is_local:
            is_unplaced = f"{clock.ending} IS NOT NULL"
        row.give_up(name, f"{is_typed} AND {is_unplaced}")
    may_be_a_date = fits(text, "*[0-9][0-9]*", "*[０-９]*")
    row.give_up(name, f"{value} IS NULL AND {may_be_a_date}")
    return value
