"""A column's type, categories and format, as learned from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from treeport.limits import FEWEST_ROWS
from treeport.table.rows.cells import cell_text
from treeport.table.text.names import as_number, label_key, truth_key, value_key
from treeport.table.values.clocks import AS_WRITTEN, IN_UTC, Clock, is_zone
from treeport.table.values.dates import DAY, USUAL_FIRST_YEAR, NumberDateStyle, date_text
from treeport.table.values.durations import DurationStyle, duration_text
from treeport.table.values.numbers import LARGEST, finite
from treeport.trees.nodes import UNSEEN

ColumnKind = Literal["number", "category", "boolean", "date"]
NUMBER: Final = "number"
CATEGORY: Final = "category"
BOOLEAN: Final = "boolean"
DATE: Final = "date"
# How cells are typed, where not in the usual way. "digits" are codes with leading zeros, and a
# "label" is a class, which may end in a full stop.
Style = Literal["", "digits", "label", DurationStyle, NumberDateStyle]
Values = NDArray[np.float64]
Extremes = tuple[float | None, float | None]


def extremes_of(values: Values) -> Extremes:
    """The least and the greatest of some whole numbers, so that "≤ 0" can be written "is 0".

    One that few rows have is None: it is no limit of the column, and would give those rows away.
    """
    values = values[~np.isnan(values)]
    if not len(values):
        return None, None
    ends = float(values.min()), float(values.max())
    is_flag = ends[1] - ends[0] == 1
    least, greatest = (
        end if is_flag or np.count_nonzero(values == end) >= FEWEST_ROWS else None for end in ends
    )
    return least, greatest


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    levels: tuple[str, ...] = ()  # categories in their commonest spelling, sorted
    whole: bool = False  # whether the values are whole multiples of `step`
    day_first: bool | None = None
    has_missing: bool = False  # whether the training rows had any
    style: Style = ""
    units: tuple[str, ...] = ()  # that may follow a number
    missing_codes: tuple[str, ...] = ()  # numbers that stand for a missing value
    extremes: Extremes = (None, None)  # see `extremes_of`
    clock: Clock = AS_WRITTEN
    first_year: int = USUAL_FIRST_YEAR  # of the hundred that a two-digit year can mean
    decimal: Literal[".", ","] | None = None  # its mark, if its training file had commas

    @property
    def has_levels(self) -> bool:
        return self.kind in (CATEGORY, BOOLEAN)

    @property
    def is_duration(self) -> bool:
        """Whether it holds durations or times of day, as seconds."""
        return self.style in get_args(DurationStyle)

    @property
    def is_sound(self) -> bool:
        """Whether its fields agree with each other, which a saved model's must be checked for."""
        styles = {NUMBER: get_args(DurationStyle), DATE: get_args(NumberDateStyle)}
        codes = (code for code in self.missing_codes if code.lstrip("-") != "inf")
        has_style = self.style in ("", *styles.get(self.kind, ("digits", "label")))
        has_zone = self.clock.zone is None or is_zone(self.clock.zone)
        has_year = 1000 <= self.first_year <= 9900
        has_levels = self.has_levels == bool(self.levels)
        has_codes = None not in map(as_number, codes)
        return has_levels and has_style and has_zone and has_year and has_codes

    @property
    def has_offsets(self) -> bool:
        """Whether its values are local times whose cells also tell the time in UTC."""
        return self.clock != IN_UTC and bool(self.clock.offsets) and not self.whole

    @property
    def in_utc(self) -> "Column":
        """The column read in UTC, since local times would distort order and intervals."""
        return replace(self, clock=IN_UTC) if self.has_offsets else self

    @property
    def step(self) -> int:
        return DAY if self.kind == DATE else 60 if self.style in ("h:mm", "h:mm AM") else 1

    @property
    def key(self) -> Callable[[object], str]:
        key = truth_key if self.kind == BOOLEAN else value_key
        return label_key(key) if self.style == "label" else key

    @cached_property
    def codes_by_spelling(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def codes_by_key(self) -> dict[str, int]:
        key, codes = self.key, dict[str, int]()
        for code, level in enumerate(self.levels):
            codes.setdefault(key(level), code)
        if self.style == "digits":  # a spreadsheet or pandas drops the leading zeros
            codes = {digits.lstrip("0") or "0": code for digits, code in codes.items()} | codes
        return codes

    def code_of(self, text: str, key: str | None = None) -> int:
        """The category with this very spelling, or else the first that means the same."""
        if text in self.codes_by_spelling:
            return self.codes_by_spelling[text]
        return self.codes_by_key.get(self.key(text) if key is None else key, int(UNSEEN))

    def settled(self, values: Values) -> Values:
        """The values with missing codes as NaN, and infinities as the largest floats."""
        if self.missing_codes:
            values = np.where(np.isin(values, list(map(float, self.missing_codes))), np.nan, values)
        return finite(values)

    def text(self, value: float, digits: int = 6) -> str:
        """A value in the user's terms."""
        if np.isnan(value):
            return "missing"
        if self.has_levels:
            return self.levels[int(value)] if value < len(self.levels) else "a new value"
        if self.kind == DATE:
            return date_text(value, not self.whole)
        if self.is_duration:
            return duration_text(value, self.style)
        if abs(value) == LARGEST:
            return str(value * np.inf)
        if abs(value) < 1e15:  # digits before the point are never rounded away
            digits = max(digits, len(str(int(abs(value)))) + (value % 1 == 0.5))
        number = cell_text(float(f"{value:.{digits}g}") + 0.0)
        return f"{number} {self.units[0]}" if len(self.units) == 1 else number
