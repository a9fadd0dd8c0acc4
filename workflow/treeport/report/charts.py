"""The page's own charts, as positions in percent. HTML draws them, to fit any width and theme."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from treeport.trees.compiled import Array

FARTHEST_DRAWN = 1e300  # no axis can span infinities, or the markers of missing GIS values


class Bar(NamedTuple):
    label: str
    text: str
    start: float
    length: float
    is_marked: bool


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]
    text: Callable[[float], str]

    @classmethod
    def around(cls, values: Array, text: Callable[[float], str], whole: bool = False) -> "Axis":
        """From a round number to a round number."""
        locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole)
        ticks = [float(tick) for tick in locator.tick_values(values.min(), values.max())]
        return cls(ticks[0], ticks[-1], ticks, text)

    def within(self, low: float, high: float) -> "Axis":
        return Axis(low, high, [tick for tick in self.ticks if low <= tick <= high], self.text)

    def position(self, value: float) -> float:
        return round(100 * float(value - self.low) / (self.high - self.low), 2)

    @property
    def labels(self) -> list[tuple[float, str]]:
        return [(self.position(tick), self.text(tick)) for tick in self.ticks]


class Line(NamedTuple):
    across: Axis
    up: Axis
    x: Array
    y: Array

    @property
    def points(self) -> str:
        """For an SVG polyline, whose y runs downwards."""
        return " ".join(
            f"{self.across.position(x):g},{100 - self.up.position(y):.4g}"
            for x, y in zip(self.x, self.y, strict=True)
        )


def bars(
    values: Sequence[tuple[str, float]],
    text: Callable[[float], str],
    marked: int | None = None,
    span: Sequence[float] = (),
) -> list[Bar]:
    """Each starts at zero. The scale also covers `span`, so that charts can share one."""
    ends = np.nan_to_num([0.0, *span, *(value for _, value in values)])
    axis = Axis(ends.min(), ends.max() if np.ptp(ends) else 1.0, [], text)
    drawn = []
    for index, (label, value) in enumerate(values):
        start, end = sorted([axis.position(0), axis.position(np.nan_to_num(value))])
        drawn.append(Bar(label, text(value), start, round(end - start, 2), index == marked))
    return drawn
