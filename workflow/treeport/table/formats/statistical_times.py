"""SPSS, Stata and SAS store a date or a duration as a number. Its display format says which."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from treeport.table.values.dates import DAY
from treeport.table.values.durations import duration_text

Formats = dict[str, Callable[[pd.Series], pd.Series]]
_YEAR = 366 * DAY


def _moments(counts: pd.Series, epoch: str, seconds: float) -> pd.Series:
    """Each count is of steps of so many `seconds`."""
    steps = (counts.to_numpy(float) * seconds * 1e3).round().astype("timedelta64[ms]")
    moments = np.datetime64(epoch) + steps
    if np.any((moments < np.datetime64("0001")) | (moments >= np.datetime64("10000"))):
        raise ValueError(f"{counts.name} has a date outside the years 1 to 9999")
    return pd.Series(moments)


def _days(counts: pd.Series, epoch: str = "1960-01-01", seconds: float = DAY) -> pd.Series:
    return _moments(counts, epoch, seconds).dt.date


def _periods(counts: pd.Series, months: int) -> pd.Series:
    """The first day of each month, quarter or half year since 1960."""
    starts = np.datetime64("1960-01") + (counts.to_numpy(float) * months).astype("timedelta64[M]")
    return _days(pd.Series((starts - np.datetime64("1960-01-01")) / np.timedelta64(1, "D")))


def _weeks(counts: pd.Series) -> pd.Series:
    """Stata's year has 52 weeks, of which the last is longer."""
    years = pd.to_datetime(_periods(counts // 52, 12))
    return (years + pd.to_timedelta(counts % 52 * 7, "D")).dt.date


def _durations(seconds: pd.Series) -> pd.Series:
    texts = seconds.map(lambda value: duration_text(value, "h:mm:ss"), na_action="ignore")
    return texts.astype("str").str.replace(r"^(\d:)", r"0\1", regex=True)


def _clock_times(seconds: pd.Series) -> pd.Series:
    """These formats also serve to show only the time of a timestamp."""
    return _durations(seconds.where(seconds.abs() < _YEAR, seconds % DAY))


def _sized(names: str) -> str:
    """A format's name is followed by its width and decimals."""
    return rf"(?i)({names})\d*\.?\d*"


SPSS: Formats = {
    _sized("[AEJS]?DATE|MOYR|QYR|WKYR"): partial(_days, epoch="1582-10-14", seconds=1),
    _sized("DATETIME|YMDHMS"): partial(_moments, epoch="1582-10-14", seconds=1),
    _sized("[DM]?TIME"): _durations,
}
STATA: Formats = {
    r"%-?t[cC][Hh]+:MM(:SS)?[.s_ampAMP]*": lambda counts: _clock_times(counts / 1e3),
    r"%-?t[cC].*": partial(_moments, epoch="1960-01-01", seconds=1e-3),
    r"%-?t?d.*": _days,
    r"%-?tw.*": _weeks,
    r"%-?tm.*": partial(_periods, months=1),
    r"%-?tq.*": partial(_periods, months=3),
    r"%-?th.*": partial(_periods, months=6),
}
SAS: Formats = {
    _sized(
        r"DATETIME|MDYAMPM|DATEAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*"
        r"|([BE]|IS)8601(D[NTXZ]|LX)|EURDFDT"
    ): partial(_moments, epoch="1960-01-01", seconds=1),
    _sized(
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]"
        r"|([BE]|IS)8601DA|JULIAN|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|(YY)?WEEK[UVW]"
        r"|DAY|DOWNAME|JULDAY|MONNAME|MONTH|QTRR?|WEEKDAY"
    ): _days,
    _sized(r"TIME|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MZ]|LZ)"): _durations,
    _sized("TOD|TIMEAMPM|NLTIME|NLTIMAP"): _clock_times,
}


def as_displayed(column: pd.Series, display: str, formats: Formats) -> pd.Series:
    for pattern, convert in formats.items():
        if re.fullmatch(pattern, display):
            return convert(column.astype(float))
    return column
