"""Places axes by arithmetic. matplotlib's layout engines would draw every figure twice."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from treeport.report.figures.axes import QuickAxes, place_ticks
from treeport.report.figures.style import FONT_SIZE, new_figure, shortened, text_width, told_apart
from treeport.wording import number

_TOP, _BOTTOM, _RIGHT, _LEGEND_LINE = 34, 48, 22, 19
_LONGEST_LABEL = 230


class Panels:
    """A figure with a grid of equal axes, and room for a legend below them."""

    def __init__(
        self,
        count: int = 1,
        size: tuple[float, float] = (380, 320),
        left: float = 62,
        per_row: int = 3,
        legend_lines: int = 0,
        right: float = _RIGHT,
    ) -> None:
        per_row = 2 if count == 4 and per_row == 3 else min(count, per_row)
        cell = (left + size[0] + right, _TOP + size[1] + _BOTTOM)
        self.size, self.left = size, left
        self.width = cell[0] * per_row
        legend = legend_lines * _LEGEND_LINE + 8 if legend_lines else 0
        self.height = cell[1] * math.ceil(count / per_row) + legend
        self.figure: Figure = new_figure(self.width, self.height)
        self.axes: list[Axes] = []
        for index in range(count):
            x = index % per_row * cell[0] + left
            y = self.height - index // per_row * cell[1] - _TOP - size[1]
            box = (x / self.width, y / self.height, size[0] / self.width, size[1] / self.height)
            self.axes.append(self.figure.add_axes(box, axes_class=QuickAxes))

    def label(self, axes: Axes, title: str = "", x: str = "", y: str = "") -> None:
        width, height = self.size
        room = width + 2 * _RIGHT - 6
        axes.set_title(shortened(title, room, FONT_SIZE + 1), pad=10)
        axes.set_xlabel(shortened(x, room))
        axes.set_ylabel(shortened(y, height + _TOP), va="top")
        axes.xaxis.set_label_coords(0.5, -25 / height)
        axes.yaxis.set_label_coords(-(self.left - 8) / width, 0.5)

    def legend(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        """Below the panels, in the lines that were reserved."""
        labels = told_apart(labels, self.width - self.left - 50)
        corner = (self.left / self.width, 0)
        self.figure.legend(handles, labels, loc="lower left", bbox_to_anchor=corner, borderpad=0.2)


def rows_of(labels: Sequence[str], width: float = 400, row: float = 24, **options: Any) -> Panels:
    """One panel with a labelled row for each item, the first on top."""
    labels = told_apart(labels, _LONGEST_LABEL)
    size = (width, max(row * len(labels), 60))
    panels = Panels(1, size, max(map(text_width, labels)) + 22, **options)
    axes = panels.axes[0]
    place_ticks(axes.yaxis, range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    plain_numbers(axes.xaxis)
    return panels


def plain_numbers(axis: Any, most: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value)))


def tick_text(value: float) -> str:
    if 1e4 <= abs(value) < 1e12 and value % 1 == 0:
        return f"{value:,.0f}"
    return number(float(f"{value:.10g}"), 10)


def margin_for(values: Iterable[float]) -> float:
    """Room left of a panel for ticks as large as these."""
    return 36 + max(text_width(tick_text(float(f"{value:.2g}")) + "0") for value in values)
