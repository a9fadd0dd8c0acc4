"""What drives a model: for each top column, a sentence and a chart of its partial dependence."""

from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.explain.dependence import Dependence
from treeport.explain.explanation import Explanation
from treeport.report.charts import Axis, Bar, Line, bars
from treeport.report.panels import tick_text
from treeport.table.columns import DATE, NUMBER
from treeport.trees.compiled import Array
from treeport.wording import joined, number, sentence_case

# By how much of its height a curve may turn back and still have one direction:
_ON_THE_WAY, _AT_AN_END = 0.4, 0.2
_PLATEAU = 0.05  # of its height: a curve this near to an end has arrived there


class Quantity(NamedTuple):
    """What a curve measures: the chance of a class, or the predicted number."""

    name: str
    is_chance: bool
    digits: int  # decimals of a percentage, or significant digits of a number

    @classmethod
    def of(cls, means: Array, target: str, label: str | None) -> "Quantity":
        """With enough digits that the curve's ends differ."""
        height = np.ptp(means) or 1.0
        if label is None:
            digits = np.log10(max(np.abs(means).max() / height, 1)) + 3
            return cls(f"the predicted {target}", False, int(min(digits, 15)))
        return cls(f'the chance of "{label}"', True, int(np.clip(-np.log10(height * 3), 0, 4)))

    def text(self, value: float) -> str:
        return f"{value:.{self.digits}%}" if self.is_chance else number(value, self.digits)

    def tick(self, value: float) -> str:
        return f"{tick_text(100 * value)}%" if self.is_chance else tick_text(value)

    def difference(self, first: float, second: float) -> str:
        if not self.is_chance:
            return number(abs(first - second), 3)
        # Of the percentages as they are written, so that the sentence adds up.
        points = abs(round(100 * first, self.digits) - round(100 * second, self.digits))
        return f"{points:.{self.digits}f} {'point' if points == 1 else 'points'}"


class Driver(NamedTuple):
    column: str
    is_important: bool
    sentence: str
    quantity: str
    bars: list[Bar]  # of categories
    line: Line | None  # of numbers and dates
    has_more: bool  # categories than it has bars


def _has_bars(curve: Dependence) -> bool:
    """A line between just two numbers, such as 0 and 1, would suggest values in between."""
    return curve.column.has_levels or len(curve.grid) == 2


def _of_categories(curve: Dependence, means: Array, quantity: Quantity) -> str:
    def reaching(end: float) -> str:
        codes = curve.grid[np.abs(means - end) <= 1e-9 * np.ptp(means)]
        return joined([curve.column.text(code) for code in codes], "or", most=2)

    high, low = reaching(means.max()), reaching(means.min())
    return (
        f"{quantity.name} is {quantity.difference(means.max(), means.min())} higher where "
        f"{curve.column.name} is {high} than where it is {low}: {quantity.text(means.max())} "
        f"against {quantity.text(means.min())}."
    )


def _of_numbers(curve: Dependence, means: Array, quantity: Quantity) -> str:
    def at(place: int | np.integer) -> str:
        return curve.column.text(curve.grid[place], 4)

    name, height, rises = curve.column.name, np.ptp(means), means[-1] > means[0]
    rising = means if rises else -means
    dip = (np.maximum.accumulate(rising) - rising).max()
    turn = max(rising[0] - rising.min(), rising.max() - rising[-1])
    if dip > _ON_THE_WAY * height or turn > _AT_AN_END * height:
        return (
            f"there is no one direction: {quantity.name} is highest where {name} is "
            f"{at(means.argmax())} ({quantity.text(means.max())}), and lowest where it is "
            f"{at(means.argmin())} ({quantity.text(means.min())})."
        )
    # Name the stretch over which the curve moves, without its flat ends.
    last = np.flatnonzero(rising >= rising.max() - _PLATEAU * height)[0]
    first = np.flatnonzero(rising[:last] <= rising[:last].min() + _PLATEAU * height)[-1]
    is_narrow = last - first < len(means) / 2 and len(means) > 4
    return (
        f"as {name} goes from {at(first)} to {at(last)}, {quantity.name} "
        f"{'rises' if rises else 'falls'} by {quantity.difference(means[first], means[last])}, "
        f"from {quantity.text(means[first])} to {quantity.text(means[last])}."
        f"{' Outside that stretch it changes much less.' if is_narrow else ''}"
    )


def sentence_of(curve: Dependence, means: Array, quantity: Quantity) -> str:
    if quantity.text(means.min()) == quantity.text(means.max()):
        text = f"over the usual values of {curve.column.name}, {quantity.name} does not change."
    elif _has_bars(curve):
        text = _of_categories(curve, means, quantity)
    else:
        text = _of_numbers(curve, means, quantity)
    return sentence_case(text)


def _across(curve: Dependence) -> Axis:
    column, grid = curve.column, curve.grid
    if column.kind == NUMBER and not column.is_duration:
        return Axis.around(grid, tick_text, column.whole).within(grid[0], grid[-1])
    text = partial(column.text, digits=4)
    ticks = np.quantile(grid[[0, -1]], [0.2, 0.8]).round().tolist()
    return Axis(
        grid[0], grid[-1], ticks, lambda at: text(at)[: 10 if column.kind == DATE else None]
    )


def drivers(found: Explanation, target: str, classes: dict[int, str]) -> list[Driver]:
    """Of several `classes`, each column speaks of the one that it moves most."""
    outputs = list(classes) or [0]
    important = {row.column for row in found.importance if row.is_important}
    moved = [outputs[np.ptp(one.means[:, outputs], axis=0).argmax()] for one in found.dependence]
    curves = [one.means[:, output] for one, output in zip(found.dependence, moved, strict=True)]
    everything, listed = np.concatenate(curves), []  # one scale, so that sizes can be compared
    for curve, output, means in zip(found.dependence, moved, curves, strict=True):
        column, quantity = curve.column, Quantity.of(means, target, classes.get(output))
        by_category, line = [], None
        if _has_bars(curve):
            order = np.argsort(-means, kind="stable")
            values = [(column.text(curve.grid[at]), means[at]) for at in order]
            by_category = bars(values, quantity.text, span=everything.tolist())
        elif np.ptp(means):
            line = Line(_across(curve), Axis.around(everything, quantity.tick), curve.grid, means)
        listed.append(
            Driver(
                column.name,
                is_important=column.name in important,
                sentence=sentence_of(curve, means, quantity),
                quantity=quantity.name,
                bars=by_category,
                line=line,
                has_more=len(column.levels) > len(by_category),
            )
        )
    return listed
