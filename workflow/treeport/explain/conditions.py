"""What the path to a node says about each of the user's columns."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from treeport.cleaning.cleaning import Cleaning
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array
from treeport.trees.nodes import MISSING_LEFT, UNSEEN, Trees
from treeport.trees.predict import branches, find_leaves
from treeport.trees.summary import summarise
from treeport.wording import digits_to_tell_apart, joined, number

_BEYOND = LARGEST * 0.4999
_EXAMPLES, _SHORT_LIST = 3, 8  # categories


class Statement(Struct):
    """A condition in words, and the values of which those words are true.

    Other values can come the same way: a new category, a missing value where training had none,
    or 2.3 where the words are "≤ 2".
    """

    text: str
    like: str  # how such a value is treated: like "red or blue", or like "values ≤ 2"
    least: float
    most: float
    of_missing: bool
    # Where `text` would hide a row's category, a reason names that instead, and then says this.
    after_own: str | None = None

    def holds(self, values: Array) -> Array:
        """For values that the tree sends this way."""
        is_within = (self.least <= values) & (values <= self.most)
        return np.where(np.isnan(values), self.of_missing, is_within)


@dataclass(frozen=True)
class Range:
    """Numbers or dates above `low` and up to `high`."""

    column: Column
    missing: bool = True
    low: float = -math.inf
    high: float = math.inf
    digits: int = 6

    @property
    def has_values(self) -> bool:
        return self.low < self.high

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
        # A threshold this far out lies between the numbers and infinity.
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
    def like(self) -> str:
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
class Members:
    """Some of the categories."""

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
    def like(self) -> str:
        """A few of the categories, since all of them lead to the same answer."""
        inside = self.names(True)
        return joined(inside[:_EXAMPLES], "or") if inside else "a new value"

    @property
    def after_own(self) -> str | None:
        if len(self.listed) > _SHORT_LIST:
            return ""
        return f" (not {joined(self.listed or ['missing'], 'or')})" if self.by_exclusion else None

    @property
    def stated_bounds(self) -> tuple[float, float]:
        """As codes. "Is not red" is true of a new category too, but would hide that it is new."""
        return 0, len(self.levels) - 1


Condition = Range | Members
Conditions = dict[int, Condition]  # by column, in the order in which the path first tests them


def category_branches(cleaning: Cleaning, tree: Trees, node: int) -> Array:
    """The child that takes each category, then a new one, then a missing value."""
    place, level = cleaning.features[tree.nodes["column"][node]]
    codes = np.append(np.arange(len(cleaning.columns[place].levels)), [UNSEEN, np.nan])
    return branches(tree, node, codes if level is None else codes == level)


class Paths:
    """A single tree, read in terms of the user's columns after any filling."""

    def __init__(self, model: Model) -> None:
        self.model, self.tree, self.summary = model, model.trees, summarise(model.trees)
        self.filled = {edit.column for edit in model.cleaning.edits}

    def children(self, node: int) -> range:
        first = int(self.tree.nodes["child"][node])
        return range(first, first + self.summary.n_children[node])

    def column_of(self, node: int) -> int:
        return int(self.model.cleaning.sources[self.tree.nodes["column"][node]])

    def leaves_of(self, values: Values) -> Array:
        """The leaf that each row reaches. The rows are not yet cleaned."""
        return find_leaves(self.tree, self.model.cleaning.apply(values))[0]

    def narrowed(self, node: int, conditions: Conditions) -> list[Conditions]:
        """The conditions of each child, given the node's own."""
        place = self.column_of(node)
        column, was = self.model.cleaning.columns[place], conditions.get(place)
        parts: list[Condition]
        if column.has_levels:
            taken = category_branches(self.model.cleaning, self.tree, node)
            if isinstance(was, Members):
                taken[~np.append(was.levels, [was.new, was.missing])] = -1
            masks = (taken == child for child in range(self.summary.n_children[node]))
            parts = [Members(column, bool(mask[-1]), bool(mask[-2]), mask[:-2]) for mask in masks]
        else:
            was = was if isinstance(was, Range) else Range(column, digits=self.model.digits[place])
            test = self.tree.nodes[node]
            threshold, missing_left = float(test["threshold"]), bool(test["kind"] == MISSING_LEFT)
            parts = [
                replace(was, high=min(was.high, threshold), missing=was.missing and missing_left),
                replace(was, low=max(was.low, threshold), missing=was.missing and not missing_left),
            ]
        return [conditions | {place: part} for part in parts]

    def walk(self, stop: Array | None = None) -> Iterator[tuple[int, Conditions]]:
        """Each node down to the stops, parents first and first children first."""
        waiting: list[tuple[int, Conditions]] = [(0, {})]
        while waiting:
            node, conditions = waiting.pop()
            yield node, conditions
            if self.summary.n_children[node] and not (stop is not None and stop[node]):
                waiting += reversed(
                    list(zip(self.children(node), self.narrowed(node, conditions), strict=True))
                )

    def leaves(self) -> Iterator[tuple[int, Conditions]]:
        return (pair for pair in self.walk() if not self.summary.n_children[pair[0]])

    def speaks_of_missing(self, place: int) -> bool:
        return self.model.cleaning.columns[place].has_missing and place not in self.filled

    def text(self, place: int, condition: Condition, most: int | None = None) -> str:
        """`most` shortens a long list of categories, for a picture that has no room for it."""
        name = condition.column.name
        if not condition.has_values:
            return f"{name} is missing"
        predicate = condition.predicate(most)
        if predicate is None:
            return f"{name} is not missing"
        or_missing = " (or missing)" if condition.missing and self.speaks_of_missing(place) else ""
        return f"{name} {predicate}{or_missing}"

    def statement(self, place: int, condition: Condition) -> Statement:
        text = self.text(place, condition)
        if not condition.has_values:
            return Statement(text, "a missing value", least=1, most=0, of_missing=True)
        of_missing = condition.missing and self.speaks_of_missing(place)
        after_own = condition.after_own if isinstance(condition, Members) else None
        return Statement(text, condition.like, *condition.stated_bounds, of_missing, after_own)

    def rule(self, conditions: Conditions) -> str:
        texts = [self.text(place, condition) for place, condition in conditions.items()]
        return " and ".join(texts) or "always"

    def step(self, node: int, conditions: Conditions, most: int | None = None) -> str:
        """What the last test on the way to a node leaves of its column."""
        if node == 0:
            return "All training rows"
        place = self.column_of(self.summary.parent[node])
        return self.text(place, conditions[place], most)

    @cached_property
    def is_weighted(self) -> bool:
        """Whether the nodes' proportions and means differ from those of plain counting."""
        model = self.model
        if model.origin and model.origin.weight:
            return True
        if model.calibration:  # a single tree's undoes its class weights
            return False
        has_row_weights = not np.allclose(self.summary.weight, self.summary.n_rows)
        return has_row_weights or bool(model.params.get("class_weight"))

    @cached_property
    def answers(self) -> Array:
        return self.summary.answers(lambda values: self.model.decide(self.model.calibrate(values)))

    def proportion(self, node: int, label: int) -> float:
        """Of the node's training rows. Of a calibration, only the factors undo class weights."""
        values, calibration = self.summary.values_at(node), self.model.calibration
        return float(
            (Calibration(calibration.factors).apply(values) if calibration else values)[label]
        )

    def prediction(self, node: int, names: list[str]) -> str:
        """The node's class among `names`, or its mean."""
        return names[self.answers[node]] if names else number(self.answers[node], self._digits)

    @cached_property
    def _digits(self) -> int:
        return digits_to_tell_apart(self.answers.min(), self.answers.max())
