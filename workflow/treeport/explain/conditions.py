"""The conditions of a rule, each a range of values or a set of categories, and their wording."""

import math
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct

from treeport.table.columns.column import DATE, Column
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array
from treeport.wording import joined

_BEYOND = LARGEST * 0.4999  # a threshold this far out lies between the numbers and infinity
_MOST_EXAMPLES, _MOST_LISTED = 3, 8  # categories


class ConditionText(Struct):
    """A condition in words, and the values of which those words are true.

    Other values can come the same way: a new category, a missing value where training had none,
    or 2.3 where the words are "≤ 2".
    """

    column: int
    text: str
    treated_like: str  # for such a value: "red or blue", or "values ≤ 2"
    least: float
    most: float
    covers_missing: bool
    # Where `text` would hide a row's category, a reason names that instead, and then says this.
    category_suffix: str | None = None

    def holds(self, values: Array) -> Array:
        """Which of the values that the tree sends this way the words are true of."""
        is_within = (self.least <= values) & (values <= self.most)
        return np.where(np.isnan(values), self.covers_missing, is_within)


@dataclass(frozen=True)
class ValueRange:
    """Numbers or dates above `low` and up to `high`."""

    column: Column
    missing: bool = True  # whether a missing value comes this way
    low: float = -math.inf
    high: float = math.inf
    digits: int = 6

    @property
    def has_values(self) -> bool:
        return self.low < self.high

    def split(self, threshold: float, missing_left: bool) -> "list[ValueRange]":
        return [
            replace(self, high=min(self.high, threshold), missing=self.missing and missing_left),
            replace(self, low=max(self.low, threshold), missing=self.missing and not missing_left),
        ]

    @property
    def _ends(self) -> tuple[float, float]:
        """For whole numbers and dates, the first and the last that are inside."""
        if not self.column.whole:
            return self.low, self.high
        step, (least, greatest) = self.column.step, self.column.extremes
        first, last = (np.floor(self.low / step) + 1) * step, np.floor(self.high / step) * step
        return last if last == least else first, first if first == greatest else last

    def predicate(self, most: int | None) -> str | None:
        """What follows the column's name. None if every value is inside."""
        low, high = self.low, self.high
        if math.isinf(low) and math.isinf(high):
            return None
        if low > _BEYOND or high < -_BEYOND:
            return "is inf" if low > 0 else "is -inf"
        if low < -_BEYOND and high > _BEYOND:
            sides = [word for word, end in (("-inf", low), ("inf", high)) if math.isfinite(end)]
            return f"is not {joined(sides, 'or')}"
        low, high = self._ends
        if math.isinf(low):
            return f"≤ {self._text(high)}"
        if math.isinf(high):
            return f"{'≥' if self.column.whole else '>'} {self._text(low)}"
        if low == high:
            return f"is {self._text(low)}"
        return f"is {self._text(low)} to {self._text(high)}"

    @property
    def treated_like(self) -> str:
        predicate = self.predicate(None)
        if predicate is None:
            return "any other value"
        return predicate.removeprefix("is ") if predicate[0] == "i" else f"values {predicate}"

    @property
    def stated_bounds(self) -> tuple[float, float]:
        """The least and the greatest value that the words allow."""
        low, high = map(self._as_written, self._ends)
        least = low if self.column.whole or math.isinf(low) else math.nextafter(low, math.inf)
        return max(least, -LARGEST), min(high, LARGEST)

    def _as_written(self, value: float) -> float:
        if abs(value) > _BEYOND or self.column.whole:
            return float(value)
        if self.column.kind == DATE:
            return math.floor(value)
        if self.column.is_duration:
            return round(value, 3)
        return float(replace(self.column, units=()).text(value, self.digits))

    def _text(self, value: float) -> str:
        if abs(value) > _BEYOND:
            return "the largest number" if value > 0 else "the smallest number"
        return self.column.text(value, 17 if self.column.whole else self.digits)


@dataclass(frozen=True)
class CategorySet:
    """Some of a column's categories."""

    column: Column
    missing: bool
    new: bool  # whether a category that training never saw comes this way
    levels: Array  # a mask

    @property
    def has_values(self) -> bool:
        return bool(self.levels.any()) or (
            self.new and not (self.missing and self.column.has_missing)
        )

    def names(self, inside: bool) -> list[str]:
        return [self.column.levels[level] for level in np.flatnonzero(self.levels == inside)]

    @property
    def by_exclusion(self) -> bool:
        n_inside = int(self.levels.sum())
        return n_inside == 0 or (n_inside > 2 and 2 * n_inside > len(self.levels))

    @property
    def listed(self) -> list[str]:
        """The categories that the words name."""
        return self.names(not self.by_exclusion)

    def predicate(self, most: int | None) -> str | None:
        """What follows the column's name. None if every category is inside."""
        if self.levels.all():
            return None
        verb = "is not" if self.by_exclusion else "is"
        return f"{verb} {joined(self.listed, 'or', most)}"

    @property
    def treated_like(self) -> str:
        """A few of the categories, since all of them lead to the same answer."""
        inside = self.names(True)
        return joined(inside[:_MOST_EXAMPLES], "or") if inside else "a new value"

    @property
    def category_suffix(self) -> str | None:
        if len(self.listed) > _MOST_LISTED:
            return ""
        return f" (not {joined(self.listed or ['missing'], 'or')})" if self.by_exclusion else None

    @property
    def stated_bounds(self) -> tuple[float, float]:
        """As codes. "Is not red" is true of a new category too, but would hide that it is new."""
        return 0, len(self.levels) - 1


Condition = ValueRange | CategorySet
Conditions = dict[int, Condition]  # by column, in the order in which the path first tests them
