"""Recognises and reads a column that holds one part of a date, such as the year or the month."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from treeport.cleaning.date_parts import PART_NAMES
from treeport.table.columns.parser import Parser
from treeport.table.columns.spellings import DistinctCells
from treeport.table.rows.cells import is_text
from treeport.table.text.column_names import names_a_moment
from treeport.trees.compiled import Array

# The last two are written in one cell, as 2021Q3 or 202107, and read as months since the year 0.
Part = Literal[
    "year", "quarter", "month", "week", "day", "day of year", "hour", "minute",
    "year and quarter", "year and month",
]  # fmt: skip

WHOLE_PERIODS: tuple[Part, ...] = ("year and quarter", "year and month")
FIRST_YEAR, LAST_YEAR = 1500, 2200
_RANGES: dict[Part, tuple[int, int]] = {
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (0, 53),
    "day": (1, 31),
    "day of year": (1, 366),
    "hour": (0, 24),
    "minute": (0, 59),
}
_NAMES: dict[Part, str] = {
    "year": "year yr yy yyyy fy jahr jaar année annee año ano anio anno 年 年份",
    "quarter": "quarter qtr qrtr quartal trimestre 季度",
    "month": "month mo mon mth mnth mm monat maand mois mes mês mese 月 月份",
    "week": "week wk woche kw semaine semana 周",
    "day": "day dd dy da dom mday tag dag jour dia día giorno 日",
    "day of year": "doy yday",
    "hour": "hour hr hh stunde heure hora",
    "minute": "minute",
}
_PART_OF_WORD = {word: part for part, words in _NAMES.items() for word in words.split()}
_INITIALS: dict[str, Part] = {"y": "year", "q": "quarter", "m": "month", "d": "day"}
_RUN_TOGETHER = re.compile(r"(year|quarter|qtr|month|week|day|hour)(?!s$)")  # as in SALEYEAR
_FILLERS = {"of", "the", "name", "num", "number", "no", "nr", "id", "abb", "abbr", "calendar"}
_DURATIONS = {"age", "tenure", "duration"}
_OTHER_MONTHS = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
)
_MONTHS = {
    name.lower()[:length]: number
    for names in (PART_NAMES["month"], *map(str.split, _OTHER_MONTHS))
    for number, name in enumerate(names, 1)
    for length in (3, 4, None)
}
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4}
_WITH_A_UNIT = r"(?:{0})?[ .-]*(\d{{1,4}})(?:st|nd|rd|th)?[ .-]*(?:{0})?"
_UNITS: dict[Part, str] = {
    "year": r"fy|year|年|[-/]\d\d|[-/]\d{4}",  # 2019/20 counts as 2019
    "quarter": "q|qtr|quarter|t|季度",
    "month": "m|month|月",
    "week": "w|wk|week|kw",
    "day": "d|day|日",
}
_QUARTER_OF_A_YEAR = (
    r"(?:fy ?)?(?P<year>\d{4})[ ./:_-]*q(?P<n>[1-4])",
    r"q(?P<n>[1-4])[ ./_-]*(?:fy ?)?(?P<year>\d{4})",
    r"(?P<n>[1-4])q[ ./_-]*(?P<year>\d{4})",
)
_MONTH_OF_A_YEAR = (
    r"(?P<year>\d{4})[ _-]?[m/年] ?(?P<n>0?[1-9]|1[012])月?",
    r"(?P<n>0?[1-9]|1[012])[/-](?P<year>\d{4})",
)
_SAMPLE = 500
_MOSTLY = 0.95  # of the filled cells; the others are slips, or codes for "not known"


class NamedPart(NamedTuple):
    part: Part
    event: tuple[str, ...]  # the name's other words: Year_Sold and Mo_Sold share "sold"


def name_words(name: str) -> list[str]:
    """The words that say what a column holds: `Month No.` and `month_name` have only one."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return [word for word in words if word not in _FILLERS]


def named_part(name: str) -> NamedPart | None:
    pieces = (piece for word in name_words(name) for piece in _RUN_TOGETHER.split(word))
    words = [piece for piece in pieces if piece and piece not in _FILLERS]
    if len(words) == 1 and words[0] in _INITIALS:
        return NamedPart(_INITIALS[words[0]], ())
    parts = [_PART_OF_WORD[word] for word in words if word in _PART_OF_WORD]
    event = tuple(word for word in words if word not in _PART_OF_WORD)
    if not parts or _DURATIONS.intersection(event) or set(parts) == {"day", "week"}:
        return None
    return NamedPart("day of year" if set(parts) == {"day", "year"} else parts[0], event)


def _from_text(cells: pa.Array, read: Callable[[str], float]) -> Array:
    distinct = DistinctCells(cells)
    return np.array([*(read(text.lower()) for text in distinct.texts), np.nan])[distinct.of_row]


def _written_part(part: Part, text: str) -> float:
    if found := re.fullmatch(_WITH_A_UNIT.format(_UNITS.get(part, "")), text):
        return int(found[1])
    if part == "month":
        return _MONTHS.get(text.strip("0123456789 .-"), np.nan)
    return _ROMAN.get(text, np.nan) if part == "quarter" else np.nan


def _written_period(part: Part, text: str) -> float:
    shapes, length = (_MONTH_OF_A_YEAR, 1) if part == "year and month" else (_QUARTER_OF_A_YEAR, 3)
    for shape in shapes:
        if found := re.fullmatch(shape, text):
            return 12 * int(found["year"]) + length * (int(found["n"]) - 1)
    return np.nan


def _months_in(numbers: Array) -> Array:
    """From 202107, or from a year with decimals, as R writes the times of a series."""
    numbers = np.where(np.abs(numbers) < 1e6, numbers, np.nan)
    month = numbers % 100
    is_digits = (numbers > 1e5) & np.isin(month, np.arange(1, 13))
    months = np.where(is_digits, numbers // 100 * 12 + month - 1, numbers * 12)
    return np.where(np.abs(months - months.round()) < 0.07, months.round(), np.nan)


def read_part(part: Part, cells: pa.Array, parser: Parser) -> Array:
    """Whole numbers, and NaN where a cell is no such part. A year may have two digits."""
    numbers = parser.numbers(cells)
    if part in WHOLE_PERIODS:
        months = _months_in(numbers) if part == "year and month" else np.full(len(cells), np.nan)
        if is_text(cells):
            months = np.fmax(months, _from_text(cells, lambda text: _written_period(part, text)))
        return np.where((months >= 12 * FIRST_YEAR) & (months < 12 * LAST_YEAR), months, np.nan)
    if is_text(cells):
        written = _from_text(cells, lambda text: _written_part(part, text))
        numbers = np.where(np.isnan(written), numbers, written)
    low, high = _RANGES.get(part, (FIRST_YEAR, LAST_YEAR))
    fits = (numbers >= low) & (numbers <= high)
    if part == "year":
        fits |= (numbers >= 0) & (numbers < 100)
    return np.where(fits & (numbers == np.floor(numbers)), numbers, np.nan)


def find_part(name: str, cells: pa.Array, parser: Parser) -> NamedPart | None:
    """The part that a column holds, going by its name and its cells."""
    filled = cells.drop_null()
    n_drawn = min(len(filled), _SAMPLE)
    sample = filled.take(np.random.default_rng(0).choice(len(filled), n_drawn, replace=False))
    if not len(sample):
        return None

    def holds(part: Part) -> bool:
        return bool(np.mean(~np.isnan(read_part(part, sample, parser))) >= _MOSTLY)

    named, numbers = named_part(name), parser.numbers(sample)
    if named and holds(named.part):
        return named
    event, tried = named.event if named else (), list[Part]()
    if np.isnan(numbers).all():
        tried = list(WHOLE_PERIODS)
        if all(text[:1].isalpha() and len(text) > 2 for text in DistinctCells(sample).texts):
            tried.append("month")
    elif np.nanmin(numbers) >= FIRST_YEAR and holds("year"):
        return NamedPart("year", tuple(name_words(name)))
    elif named and named.part == "day" and np.nanmax(numbers) > 300:
        tried = ["day of year"]
    elif named or names_a_moment(name) or name_words(name) in (["period"], ["yyyymm"], ["ym"]):
        tried = ["year and month"]
    return next((NamedPart(part, event) for part in tried if holds(part)), None)
