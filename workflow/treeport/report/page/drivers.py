"""What drives a model: for each top column, its effect in the model beside the observed one."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.explain.dependence import Dependence, Effect
from treeport.explain.explanation import Explanation
from treeport.explain.value_groups import describe
from treeport.report.charts import FARTHEST_DRAWN, Axis, Bar, Line, bars
from treeport.report.figures.panels import tick_text
from treeport.table.columns.column import DATE, NUMBER, Column
from treeport.trees.compiled import Array
from treeport.wording import joined, number, percent

_TURN = 0.2  # of its height: a curve that turns back by more has no one direction
_FEWEST_POINTS = 5  # a line through fewer would suggest values in between
_WIDEST_STEP = 0.8  # of the axis: a step beyond this would squeeze the rest of a line
_CANCELLING = 0.5  # of a row's own change: an average below this hides effects that go both ways


class Quantity(NamedTuple):
    """What is measured: the chance of a class, or the mean of the target."""

    name: str
    is_chance: bool
    digits: int  # decimals of a percentage, or significant digits of a number

    @classmethod
    def of(cls, means: Array, target: str, label: str | None) -> "Quantity":
        """With enough digits that the highest and the lowest differ."""
        height = np.ptp(means) or 1.0
        if label is None:
            digits = np.log10(max(np.abs(means).max() / height / 10, 1)) + 3
            return cls(f"the average {target}", False, int(min(digits, 15)))
        return cls(f'the chance of "{label}"', True, int(np.clip(-np.log10(height * 3), 0, 4)))

    def text(self, value: float) -> str:
        return percent(value, self.digits) if self.is_chance else number(value, self.digits)

    def tick(self, value: float) -> str:
        return f"{tick_text(100 * value)}%" if self.is_chance else tick_text(value)

    def change(self, size: float) -> str:
        return f"{number(100 * size, 2)} points" if self.is_chance else number(size, 3)


class Chart(NamedTuple):
    """A line for the ranges of a number or date, and bars for all other groups."""

    line: Line | None
    bars: list[Bar]


class Driver(NamedTuple):
    column: str
    made_from: list[str]
    is_important: bool
    sentence: str  # about the model
    remarks: list[str]  # about the table, and how the two differ
    quantity: str = ""
    model: Chart | None = None
    observed: Chart | None = None


def _direction(curve: Dependence, effect: Effect) -> str:
    """Empty unless the column's effect is that of a steady rise or fall."""
    means = curve.means[[group.is_ordered for group in curve.groups], curve.output]
    if len(means) < 3 or np.ptp(means) < 0.9 * abs(effect.predicted_gap):
        return ""
    for word, rising in (("rises", means), ("falls", -means)):
        if (np.maximum.accumulate(rising) - rising).max() < _TURN * np.ptp(means):
            is_date = curve.column.kind == DATE
            return f"{word} {'over time' if is_date else f'as {curve.column.name} rises'}"
    return ""


def _sentence(curve: Dependence, effect: Effect, quantity: Quantity) -> str:
    direction, first, second = _direction(curve, effect), effect.first, effect.second
    return (
        f"In the model, {quantity.name} {f'{direction}. It ' if direction else ''}is "
        f"{quantity.text(first.predicted)} where {curve.column.name} is {first.values}, against "
        f"{quantity.text(second.predicted)} where it is {second.values}."
    )


def _remarks(curve: Dependence, effect: Effect, quantity: Quantity) -> Iterator[str]:
    name, sides = curve.column.name, (effect.first, effect.second)
    first, second = (quantity.text(side.observed) for side in sides)
    gap, observed = effect.predicted_gap, effect.observed_gap
    is_reversed = observed * gap < 0 and first != second
    yield (
        f"In the table it is {'the reverse: ' if is_reversed else ''}{first} "
        f"({sides[0].n_rows:,} rows) against {second} ({sides[1].n_rows:,} rows)."
    )
    if is_reversed:
        yield "So this effect is true only of the model."
    if effect.confounders:
        size = "reversed" if is_reversed else "larger" if abs(observed) > abs(gap) else "smaller"
        yield (
            f"The difference is {size} there partly because {name} goes with "
            f"{joined(effect.confounders)}, whose effect the model counts separately."
        )
    if abs(gap) < _CANCELLING * effect.row_change:
        yield (
            f"The average hides a larger effect: {name} moves a row's prediction by about "
            f"{quantity.change(effect.row_change)}, up or down depending on the other columns."
        )


def _across(column: Column, x: Array) -> Axis:
    if column.kind == NUMBER and not column.is_duration:
        return Axis.around(x, tick_text, column.whole).within(x[0], x[-1])
    text = partial(column.text, digits=4)
    ticks = np.quantile(x[[0, -1]], [0.2, 0.8]).round().tolist()
    return Axis(x[0], x[-1], ticks, lambda tick: text(tick)[: 10 if column.kind == DATE else None])


def _suits_a_line(x: Array) -> bool:
    if len(x) < _FEWEST_POINTS or np.abs(x).max() > FARTHEST_DRAWN:
        return False
    return bool(np.diff(x).max() < _WIDEST_STEP * np.ptp(x))


def _chart(curve: Dependence, heights: Array, quantity: Quantity, span: Array) -> Chart:
    column, groups, line = curve.column, curve.groups, None
    x = np.array([group.value for group in groups if group.is_ordered])
    as_bars = list(range(len(groups)))
    if _suits_a_line(x):
        line = Line(_across(column, x), Axis.around(span, quantity.tick), x, heights[: len(x)])
        as_bars = as_bars[len(x) :]
    elif column.has_levels:
        as_bars.sort(key=lambda index: -curve.means[index, curve.output])
    values = [(describe(column, [groups[index]]), heights[index]) for index in as_bars]
    return Chart(line, bars(values, quantity.text, span=span.tolist()))


def drivers(explanation: Explanation, target: str, classes: dict[int, str]) -> list[Driver]:
    importance, listed = {row.column: row for row in explanation.importance}, []
    curves = explanation.dependence
    heights = [np.array([curve.means, curve.observed])[..., curve.output] for curve in curves]
    span = np.concatenate(heights, axis=None)  # one scale, so that sizes can be compared
    for curve, both_series in zip(curves, heights, strict=True):
        name, effect = curve.column.name, curve.effect
        driver = partial(Driver, name, curve.made_from, importance[name].is_important)
        if effect is None:
            too_few = f"The model uses {name} for too few rows to show its effect."
            unused = f"The model does not use {name}."
            listed.append(driver(too_few if importance[name].shap else unused, []))
            continue
        ends = np.array([effect.first.predicted, effect.second.predicted])
        quantity = Quantity.of(ends, target, classes.get(curve.output))
        listed.append(
            driver(
                _sentence(curve, effect, quantity),
                list(_remarks(curve, effect, quantity)),
                quantity.name,
                *(_chart(curve, series, quantity, span) for series in both_series),
            )
        )
    return listed
