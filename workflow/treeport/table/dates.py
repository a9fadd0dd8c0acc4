"""Reads dates into seconds since 1970, and writes them back."""

import warnings
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.cells import is_text
from treeport.table.column_names import names_a_date, names_a_moment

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
_SAMPLE = 200
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(,?[ T]+\d{1,2}:\d\d.{0,22})?$"
_YEAR_LAST = r"^(?P<first>\d{1,2})[-/.] ?(?P<second>\d{1,2})[-/.] ?(?P<year>\d{4}|\d\d)\b"
_SHAPES = (
    rf"(?i)(^\d{{4}}[-/.年]\d{{1,2}}[-/.月]\d{{1,2}}日?|^(19|20)\d\d-(0\d|1[012])|{_YEAR_LAST}"
    rf"|^([a-z]{{3,9}},? )?(\d{{1,2}}(st|nd|rd|th|\.)?[- /]?)?{_MONTH}[- /]?"
    rf"(\d{{1,2}}(st|nd|rd|th)?,? )?(\d{{4}}|\d\d)){_TIME}"
)


class Dates(NamedTuple):
    values: NDArray[np.float64]  # NaN for a missing value, and for a cell that is no date
    day_first: bool | None = None  # the order that the cells showed
    question: str | None = None  # what must be answered before the values can be used


def looks_like_dates(column: pa.Array) -> bool:
    if not is_text(column):
        return pa.types.is_temporal(column.type)
    shaped = pc.match_substring_regex(column.drop_null()[:_SAMPLE], _SHAPES)
    return len(shaped) > 0 and pc.mean(shaped).as_py() > 0.5


def _seconds(moments: pd.Series) -> NDArray[np.float64]:
    return np.array((moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds(), np.float64)


def _order(text: pa.Array) -> tuple[bool | None, str | None]:
    """Whether the day comes first, and a cell that would be in doubt if that stays unknown."""
    text = text.filter(pc.match_substring_regex(text, _YEAR_LAST))
    parts = pc.extract_regex(text, _YEAR_LAST)
    first, second = (np.asarray(parts.field(name).cast(pa.int64())) for name in ("first", "second"))
    shown = {order for order, part in ((True, first), (False, second)) if (part > 12).any()}
    doubtful = np.flatnonzero((first != second) & (first <= 12) & (second <= 12))
    example = text[doubtful[0]].as_py() if len(doubtful) else None
    return (shown.pop() if len(shown) == 1 else None), example


def _with_centuries(text: pa.Array) -> tuple[pa.Array, str | None]:
    """Two-digit years as 1950 to 2049; dateutil would go by today's date. Also, any doubt."""
    text = pc.replace_substring_regex(text, rf"(?i)^({_MONTH})[- /](\d\d)$", r"1 \1 \3")  # Jul-23
    part = r"(?:\d{1,2}(?:[a-z]{2})?|[a-z]{3,9}\.?)"
    before, after = rf"(?i)^((?:[a-z]{{3,9}},? )?{part}[-/. ]+{part}[-/., ]+)", r"(,?[ T].*)?$"
    around = [
        pc.any(pc.match_substring_regex(text, rf"{before}{decade}\d{after}")).as_py()
        for decade in "45"
    ]
    for century, decades in (("19", "[5-9]"), ("20", "[0-4]")):
        text = pc.replace_substring_regex(
            text, rf"{before}({decades}\d){after}", rf"\1{century}\2\3"
        )
    doubt = "years such as 45 and 55 could be in either century. Write them with four digits."
    return text, doubt if all(around) else None


def read_dates(column: pa.Array, day_first: bool | None) -> Dates:
    """`day_first` settles the order only if the cells do not."""
    if pa.types.is_temporal(column.type):
        return Dates(_seconds(pd.to_datetime(column.to_pandas(), utc=True)))
    encoded = column.cast(pa.large_string()).dictionary_encode()
    text = pc.if_else(
        pc.match_substring_regex(encoded.dictionary, _SHAPES), encoded.dictionary, None
    )
    shown, example = _order(text)
    text, question = _with_centuries(text)
    order = day_first if shown is None else shown
    # Put into ISO order, most cells take pandas' fast path.
    iso = pc.replace_substring_regex(text, r"^(\d{4})[/.年](\d+)[/.月](\d+)日?", r"\1-\2-\3")
    iso = pc.replace_substring_regex(iso, _YEAR_LAST, r"\3-\2-\1" if order else r"\3-\1-\2")
    iso = pc.if_else(pc.match_substring_regex(iso, r"^\d{4}-"), iso, None)
    values = _seconds(pd.to_datetime(iso.to_pandas(), format="ISO8601", errors="coerce", utc=True))
    rest = np.flatnonzero(np.isnan(values) & np.asarray(text.is_valid()))
    with warnings.catch_warnings(action="ignore"):
        for first in (False, True):  # dateutil would apply `dayfirst` to a leading year too
            part = rest[np.asarray(pc.match_substring_regex(text.take(rest), _YEAR_LAST)) == first]
            options = {"dayfirst": first and bool(order), "errors": "coerce", "utc": True}
            values[part] = _seconds(
                pd.to_datetime(text.take(part).to_pandas(), format="mixed", **options)
            )
    values = np.append(values, np.nan)[np.asarray(encoded.indices.fill_null(-1))]
    if example and order is None:
        question = (
            f"the day and month of {example!r} could be either way round. Set `read.day_first` "
            "(--day-first or --no-day-first). If it is no date, list it under `clean.categorical`."
        )
    return Dates(values, shown, question)


def dates_from_numbers(numbers: NDArray[np.float64], style: str) -> NDArray[np.float64]:
    low, high = NUMBER_DATE_RANGES[style]
    numbers = np.where((low <= numbers) & (numbers <= high), numbers, np.nan)
    if style == "yyyymmdd":
        parts = {"year": numbers // 10_000, "month": numbers // 100 % 100, "day": numbers % 100}
        return _seconds(pd.to_datetime(pd.DataFrame(parts), errors="coerce", utc=True))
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
