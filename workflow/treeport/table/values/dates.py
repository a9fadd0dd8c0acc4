"""Reads dates into seconds since 1970, and writes them back."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.rows.cells import is_text
from treeport.table.text.column_names import names_a_date, names_a_moment
from treeport.table.values.clocks import typed_offsets, written_offsets
from treeport.table.values.conventions import Evidence, are_strays, distinct_cells

DAY = 86_400
# 20240131; a spreadsheet's count of days; seconds or milliseconds since 1970.
NumberDateStyle = Literal["yyyymmdd", "serial", "unix", "unix_ms"]
NUMBER_DATE_RANGES: dict[str, tuple[float, float]] = {
    "yyyymmdd": (1800_01_01, 2200_12_31),
    "serial": (10_000, 73_000),  # 1927 to 2099
    "unix": (3e8, 4e9),  # 1979 to 2096
    "unix_ms": (3e11, 4e12),
}
SERIAL_OF_1970 = 25_569
USUAL_FIRST_YEAR = 1950  # dateutil would go by today's date
_SAMPLE = 200
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(,?[ T]+\d{1,2}:\d\d.{0,22})?$"
_YEAR_LAST = r"^(?P<first>\d{1,2})[-/.] ?(?P<second>\d{1,2})[-/.] ?(?P<year>\d{4}|\d\d)\b"
_SHAPES = (
    rf"(?i)(^\d{{4}}[-/.年]\d{{1,2}}[-/.月]\d{{1,2}}日?|^(19|20)\d\d-(0\d|1[012])|{_YEAR_LAST}"
    rf"|^([a-z]{{3,9}},? )?(\d{{1,2}}(st|nd|rd|th|\.)?[- /]?)?{_MONTH}[- /]?"
    rf"(\d{{1,2}}(st|nd|rd|th)?,? )?(\d{{4}}|\d\d)){_TIME}"
)
_PART = r"(?:\d{1,2}(?:[a-z]{2})?|[a-z]{3,9}\.?)"
_SHORT_YEAR = (
    rf"(?i)^(?P<before>(?:[a-z]{{3,9}},? )?{_PART}[-/. ]+{_PART}[-/., ]+)"
    r"(?P<year>\d\d)(?P<after>(?:,?[ T].*)?)$"
)


class Dates(NamedTuple):
    """A column's cells as seconds since 1970."""

    values: NDArray[np.float64]  # as written; NaN for a missing value and a cell that is no date
    offsets: NDArray[np.float64]  # seconds ahead of UTC; NaN for a cell that names no zone
    question: str | None = None  # what must be answered before the values can be used
    has_short_years: bool = False

    def are_in_century(self, first_year: int) -> bool:
        years = year_of(np.nanmin(self.values)), year_of(np.nanmax(self.values))
        return all(0 <= year - first_year < 100 for year in years)


def looks_like_dates(column: pa.Array) -> bool:
    if not is_text(column):
        return pa.types.is_temporal(column.type)
    shaped = pc.match_substring_regex(column.drop_null()[:_SAMPLE], _SHAPES)
    return len(shaped) > 0 and pc.mean(shaped).as_py() > 0.5


def _seconds(cells: pd.Series | pd.DataFrame, **how: Any) -> NDArray[np.float64]:
    moments = pd.to_datetime(cells, utc=True, **how)
    return np.array((moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds(), np.float64)


def _orders(text: pa.Array, counts: NDArray[np.intp]) -> tuple[Evidence[bool], NDArray[np.int8]]:
    """Whether the day comes first, and in how many ways each cell can be read."""
    n_ways = np.ones(len(text), np.int8)
    year_last = np.asarray(pc.match_substring_regex(text, _YEAR_LAST).fill_null(False))
    if not year_last.any():
        return Evidence(), n_ways
    text = text.filter(year_last)
    parts = pc.extract_regex(text, _YEAR_LAST)
    first, second = (np.asarray(parts.field(name).cast(pa.int64())) for name in ("first", "second"))
    day_first, month_first = (
        (day >= 1) & (day <= 31) & (month >= 1) & (month <= 12)
        for day, month in ((first, second), (second, first))
    )
    doubtful = day_first & month_first & (first != second)
    n_ways[year_last] = (day_first | month_first).astype(np.int8) + doubtful
    only = {True: day_first & ~month_first, False: month_first & ~day_first}
    return Evidence.of(text, counts[year_last], only, doubtful), n_ways


def first_year_shown(years: NDArray[np.int64]) -> int | None:
    """For two-digit years alone: 35 to 99 are one span. None if they fit either century."""
    years = np.unique((years - USUAL_FIRST_YEAR) % 100) + USUAL_FIRST_YEAR
    gaps = np.diff(years, append=years[0] + 100)  # the last is that around 1950 and 2049
    widest = int(gaps.argmax())
    middle = int(years[widest] + gaps[widest] // 2) - 50  # of the years on both sides of it
    if gaps[widest] >= max(10, 2 * gaps[-1]) and abs(middle - USUAL_FIRST_YEAR) > 10:
        return middle % 100 + (1900 if middle > USUAL_FIRST_YEAR else 2000) - 50
    is_unclear = years[0] < USUAL_FIRST_YEAR + 10 and years[-1] >= USUAL_FIRST_YEAR + 90
    return None if is_unclear else USUAL_FIRST_YEAR


def first_year_around(seconds: NDArray[np.float64]) -> int:
    """Of the hundred years that are nearest to these dates, but for a few that lie far out."""
    if not len(seconds := seconds[np.isfinite(seconds)]):
        return USUAL_FIRST_YEAR
    middle = np.quantile(seconds, [0.01, 0.99], method="nearest").mean()
    return int(np.clip(year_of(middle) - 49, 1000, 9900))


def year_of(seconds: float) -> int:
    return int(np.datetime64(int(seconds), "s").astype("datetime64[Y]").astype(int)) + 1970


def _with_centuries(text: pa.Array, first_year: int | None) -> tuple[pa.Array, bool, str | None]:
    """Also whether any year had two digits, and any doubt about them."""
    text = pc.replace_substring_regex(text, rf"(?i)^({_MONTH})[- /](\d\d)$", r"1 \1 \3")  # Jul-23
    is_short = pc.match_substring_regex(text, _SHORT_YEAR).fill_null(False)
    if not is_short.true_count:
        return text, False, None
    before, digits, after = pc.extract_regex(text.filter(is_short), _SHORT_YEAR).flatten()
    years = np.asarray(digits.cast(pa.int64()))
    shown = first_year or first_year_shown(years)
    first_year = shown or USUAL_FIRST_YEAR
    digits = pa.array((years - first_year) % 100 + first_year).cast(text.type)
    whole = pc.binary_join_element_wise(before, digits, after, pa.scalar("", text.type))
    doubt = "years such as 45 and 55 could be in either century. Write them with four digits."
    return pc.replace_with_mask(text, is_short, whole), True, None if shown else doubt


def _parsed(text: pa.Array, day_first: bool) -> NDArray[np.float64]:
    """A cell that can only be in the other order is read in that."""
    # Put into ISO order, most cells take pandas' fast path.
    iso = pc.replace_substring_regex(text, r"^(\d{4})[/.年](\d+)[/.月](\d+)日?", r"\1-\2-\3")
    iso = pc.replace_substring_regex(iso, _YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2")
    iso = pc.if_else(pc.match_substring_regex(iso, r"^\d{4}-"), iso, None)
    values = _seconds(iso.to_pandas(), format="ISO8601", errors="coerce")
    rest = np.flatnonzero(np.isnan(values) & np.asarray(text.is_valid()))
    with warnings.catch_warnings(action="ignore"):
        for first in (False, True):  # dateutil would apply `dayfirst` to a leading year too
            part = rest[np.asarray(pc.match_substring_regex(text.take(rest), _YEAR_LAST)) == first]
            cells, dayfirst = text.take(part).to_pandas(), first and day_first
            values[part] = _seconds(cells, format="mixed", dayfirst=dayfirst, errors="coerce")
    return values


def read_dates(
    column: pa.Array,
    order: Callable[[Evidence[bool]], bool | None] = lambda evidence: evidence.way(None),
    first_year: int | None = None,
) -> Dates:
    """`order` says whether the day comes first.

    Two-digit years count on from `first_year`. Without one, they are placed by their own span.
    """
    if pa.types.is_temporal(column.type):
        local, offsets = typed_offsets(column)
        return Dates(_seconds(local.to_pandas()), offsets)
    text, counts, of_row = distinct_cells(column.cast(pa.large_string()))
    is_shaped = pc.match_substring_regex(text, _SHAPES)
    text = pc.if_else(is_shaped, text, None)
    evidence, n_ways = _orders(text, counts)
    day_first, question = order(evidence), None
    if day_first is None and evidence.doubtful:
        if are_strays(evidence.n_doubtful, counts[np.asarray(is_shaped) & (n_ways == 1)].sum()):
            n_ways[n_ways > 1] = 0
        else:
            question = (
                f"the day and month of {evidence.doubtful!r} could be either way round. Set "
                "`read.day_first` (--day-first or --no-day-first). If it is no date, list it under "
                "`clean.categorical`."
            )
    text, offsets = written_offsets(pc.if_else(n_ways > 0, text, None))
    text, has_short_years, doubt = _with_centuries(text, first_year)
    values = _parsed(text, bool(day_first))
    offsets[np.isnan(values)] = np.nan
    values, offsets = (np.append(distinct, np.nan)[of_row] for distinct in (values, offsets))
    return Dates(values, offsets, question or doubt, has_short_years)


def dates_from_numbers(numbers: NDArray[np.float64], style: str) -> NDArray[np.float64]:
    low, high = NUMBER_DATE_RANGES[style]
    numbers = np.where((low <= numbers) & (numbers <= high), numbers, np.nan)
    if style == "yyyymmdd":
        parts = {"year": numbers // 10_000, "month": numbers // 100 % 100, "day": numbers % 100}
        return _seconds(pd.DataFrame(parts), errors="coerce")
    if style == "serial":
        return np.round((numbers - SERIAL_OF_1970) * DAY)
    return numbers / 1000 if style == "unix_ms" else numbers


def number_date_style(name: str, numbers: NDArray[np.float64]) -> NumberDateStyle | None:
    """How these numbers are dates, if their column's name and every one of them agree."""
    if not len(numbers) or not names_a_moment(name):
        return None
    for style in get_args(NumberDateStyle):
        is_named = style != "serial" or names_a_date(name)  # a `time` of 45,322 is a duration
        if is_named and not np.isnan(dates_from_numbers(numbers, style)).any():
            return style
    return None


def date_text(seconds: float, with_time: bool) -> str:
    moment = np.datetime64(int(np.floor(seconds)), "s")
    return np.datetime_as_string(moment, "s" if with_time else "D").replace("T", " ")
