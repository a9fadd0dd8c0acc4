"""Draws a scorecard: steps for a number, bars for categories, and a table for a pair of columns."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from treeport.explain.conditions import ValueRange
from treeport.explain.line_conditions import value_text
from treeport.explain.points import Line, ScorecardReader, Term
from treeport.report.figures.axes import QuickAxes, place_ticks
from treeport.report.figures.style import (
    BLUE,
    FAINT,
    FONT_SIZE,
    GREY,
    ORANGE,
    FigureNames,
    colour,
    line_style,
    new_figure,
    shortened,
    text_width,
    told_apart,
)
from treeport.trees.compiled import Array

_MOST_TERMS = 30
_WIDTH, _MARGIN, _HEADING, _TITLE, _LEGEND_LINE = 960, 20, 66, 30, 19
_STEPS, _TICKS, _BAR, _CELL, _LABELS, _SMALL = 130, 56, 27, 44, 210, 10
_PER_LEGEND_LINE = 3
_MISSING = ("missing", "missing)")  # how the label of the line that takes them all ends
_CLEARING = {"facecolor": "white", "linewidth": 0, "pad": 0.5}


def _is_pair(term: Term) -> bool:
    return len(term.columns) > 1


def _steps_of(term: Term) -> list[ValueRange]:
    """None if it is better drawn otherwise."""
    values = [line.conditions[0].values for line in term.lines]
    steps = [one for one in values if isinstance(one, ValueRange) and one.has_values]
    return steps if len(steps) > 2 and not _is_pair(term) else []


def _on_two_lines(text: str, width: float) -> str:
    words, count = text.split(" "), 1
    while count < len(words) and text_width(" ".join(words[: count + 1]), _SMALL) <= width:
        count += 1
    parts = filter(None, (" ".join(words[:count]), " ".join(words[count:])))
    return "\n".join(shortened(part, width, _SMALL) for part in parts)


def _bands(term: Term) -> list[list[Line]]:
    return [list(band) for _, band in groupby(term.lines, lambda line: line.conditions[0].label)]


class _Drawing:
    def __init__(self, names: FigureNames, card: ScorecardReader) -> None:
        self.names, self.card, self.terms = names, card, card.terms[:_MOST_TERMS]
        self.outputs = list(names.classes) if len(card.classes) > 1 else [0]
        self.is_by_class = len(card.classes) > 1
        heights = [self._heights(term.lines).ravel() for term in self.terms]
        everything = np.concatenate([[0.0], *heights])
        self.low, self.high = everything.min(), everything.max()
        self.span = self.high - self.low or 1.0
        n_legend_lines = math.ceil(len(self.outputs) / _PER_LEGEND_LINE) * self.is_by_class
        bottoms, self.corners = [float(_HEADING + _LEGEND_LINE * n_legend_lines)] * 2, []
        for term in self.terms:  # in the shorter of two columns, or across both
            side = 0 if _is_pair(term) else bottoms.index(min(bottoms))
            top = max(bottoms) if _is_pair(term) else bottoms[side]
            self.corners.append((side * _WIDTH / 2 + _MARGIN, top))
            bottom = (
                top + _TITLE + self._term_height(term) + (_TICKS if _steps_of(term) else _MARGIN)
            )
            bottoms = [bottom if _is_pair(term) or at == side else bottoms[at] for at in range(2)]
        self.height = max(bottoms) + _MARGIN
        self.figure = new_figure(_WIDTH, self.height)

    def _heights(self, lines: Sequence[Line]) -> Array:
        """Lines x shown outputs. A factor of 2 is as far up as a half is down."""
        points = np.array([line.points[self.outputs] for line in lines])
        return np.log(points) if self.card.multiplies else points

    def _term_height(self, term: Term) -> float:
        if _is_pair(term):
            return _CELL * len(_bands(term))
        if _steps_of(term):
            return _STEPS
        return max(_BAR, 7 * len(self.outputs) + 6) * len(term.lines)

    def _write(self, x: float, y: float, text: str, room: float, size: float) -> None:
        text = shortened(text, room, size)
        self.figure.text(x / _WIDTH, 1 - y / self.height, text, size=size)

    def _axes(self, x: float, y: float, width: float, height: float) -> Axes:
        bottom = 1 - (y + height) / self.height
        box = (x / _WIDTH, bottom, width / _WIDTH, height / self.height)
        axes = self.figure.add_axes(box, axes_class=QuickAxes)
        axes.spines[["left", "bottom"]].set_visible(False)
        for axis in (axes.xaxis, axes.yaxis):
            place_ticks(axis, [])
        return axes

    def _points(self, line: Line) -> str:
        """Of several classes, the one that gains most."""
        place = int(np.argmax(line.points[self.outputs]))
        return self.card.points_text(line.points[self.outputs[place]])

    def _steps(self, axes: Axes, term: Term, width: float) -> None:
        steps = _steps_of(term)
        column, n_steps = steps[0].column, len(steps)
        lines = list(term.lines[:n_steps])
        if column.has_missing:
            lines += [line for line in term.lines if line.conditions[0].label.endswith(_MISSING)]
        heights = self._heights(lines)
        starts = np.append(np.arange(n_steps), n_steps + 0.5)[: len(lines)]
        for place, of_output in enumerate(heights.T):
            edges = np.arange(n_steps + 1)
            axes.stairs(of_output[:n_steps], edges, baseline=None, lw=2, **line_style(place))
            axes.hlines(of_output[n_steps:], n_steps + 0.5, n_steps + 1.5, **line_style(place))
        room = width / (starts[-1] + 1)
        for start, line, height in zip(starts, lines, heights.max(axis=1), strict=True):
            text = self._points(line)
            upright = 90 * (text_width(text, _SMALL) > room)
            above = (start + 0.5, height + 0.04 * self.span)
            axes.text(
                *above,
                text,
                size=_SMALL,
                ha="center",
                va="bottom",
                rotation=upright,
                bbox=_CLEARING,
            )
        ends = [np.floor(step.high) if column.whole else step.high for step in steps[:-1]]
        ticks = {float(at): value_text(column, end) for at, end in enumerate(ends, 1)}
        ticks |= {start + 0.5: "missing" for start in starts[n_steps:]}
        is_crowded = any(text_width(text, _SMALL) > room - 4 for text in ticks.values())
        labels = [shortened(text, 130, _SMALL) for text in ticks.values()]
        place_ticks(axes.xaxis, ticks, labels, _SMALL, is_crowded)
        axes.axhline(0, color=GREY, linewidth=1, zorder=0)
        axes.grid(axis="x")
        axes.set(
            xlim=(0, starts[-1] + 1),
            ylim=(self.low - 0.05 * self.span, self.high + 0.25 * self.span),
        )

    def _bars(self, axes: Axes, term: Term) -> None:
        heights, places = self._heights(term.lines), np.arange(len(term.lines))
        thickness = 0.7 / len(self.outputs)
        for place, of_output in enumerate(heights.T):
            signs = [BLUE if height > 0 else ORANGE for height in of_output]
            middles = places - 0.35 + (place + 0.5) * thickness
            axes.barh(
                middles, of_output, thickness, color=colour(place) if self.is_by_class else signs
            )
        for row, line, height in zip(places, term.lines, heights, strict=True):
            level = row - 0.35 + (height.argmax() + 0.5) * thickness
            beside = max(height.max(), 0) + 0.02 * self.span
            axes.text(beside, level, self._points(line), size=_SMALL, va="center")
        self._label_rows(axes, term.lines)
        axes.axvline(0, color=GREY, linewidth=1)
        axes.set_xlim(self.low - 0.02 * self.span, self.high + 0.25 * self.span)

    def _label_rows(self, axes: Axes, lines: Sequence[Line]) -> None:
        labels = [_on_two_lines(line.conditions[0].label, _LABELS - 8) for line in lines]
        place_ticks(axes.yaxis, range(len(labels)), labels, size=_SMALL)
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(labels) - 0.5, -0.5)

    def _table(self, axes: Axes, term: Term, width: float) -> None:
        bands = _bands(term)
        for row, band in enumerate(bands):
            labels = [line.conditions[1].label if line.conditions[1:] else "any" for line in band]
            labels = [_on_two_lines(label, width / len(band) - 8) for label in labels]
            for cell, (line, height) in enumerate(zip(band, self._heights(band), strict=True)):
                hue = BLUE if height[0] > 0 else ORANGE
                hue = colour(int(height.argmax())) if self.is_by_class else hue
                depth = 0.6 * abs(height.max()) / (max(self.high, -self.low) or 1)
                box = ((cell / len(band), row - 0.5), 1 / len(band), 1)
                axes.add_patch(
                    Rectangle(*box, facecolor=to_rgba(hue, depth), edgecolor=FAINT, clip_on=False)
                )
                winner = (
                    f"{self.names.classes[self.outputs[height.argmax()]]} "
                    if self.is_by_class
                    else ""
                )
                winner = shortened(winner, width / len(band) - 40, _SMALL)
                text = f"{labels[cell]}\n{winner}{self._points(line)}"
                axes.text(
                    (cell + 0.5) / len(band), row, text, size=_SMALL, ha="center", va="center"
                )
        self._label_rows(axes, [band[0] for band in bands])

    def _term(self, term: Term, x: float, y: float) -> None:
        width = (_WIDTH if _is_pair(term) else _WIDTH / 2) - 2 * _MARGIN
        title, height = term.name, self._term_height(term)
        if _is_pair(term):
            outer, inner = (self.card.model.cleaning.columns[index].name for index in term.columns)
            title = f"{outer} (down) with {inner} (across)"
        self._write(x, y + _TITLE - 10, title, width, FONT_SIZE + 1)
        if _steps_of(term):
            return self._steps(self._axes(x + 30, y + _TITLE, width - 30, height), term, width - 30)
        axes = self._axes(x + _LABELS, y + _TITLE, width - _LABELS, height)
        return (
            self._table(axes, term, width - _LABELS) if _is_pair(term) else self._bars(axes, term)
        )

    def _heading(self) -> None:
        card, names, room = self.card, self.names, _WIDTH - 2 * _MARGIN
        quantity = "factors" if card.multiplies else "points"
        subject = names.target if len(names.classes) != 1 else next(iter(names.classes.values()))
        title = f"{names.model}: {quantity} for {subject}"
        if len(self.terms) < len(card.terms):
            title += f", the first {len(self.terms)} of {len(card.terms)} terms"
        bases = [card.points_text(base, is_signed=False) for base in card.base.points[self.outputs]]
        verb = "multiply by" if card.multiplies else "add"
        how = f"Start from {bases[0]}, and {verb} one value from each panel."
        if self.is_by_class:
            how = "Each class has a total. Labels give the points of the class that gains most."
            shown = told_apart(list(names.classes.values()), room / _PER_LEGEND_LINE - 120)
            labels = list(map("{} (base {})".format, shown, bases))
            self.figure.legend(
                [Line2D([], [], **line_style(place)) for place in range(len(labels))],
                labels,
                loc="upper left",
                bbox_to_anchor=(_MARGIN / _WIDTH, 1 - (_HEADING - 6) / self.height),
                ncols=_PER_LEGEND_LINE,
                borderpad=0,
                borderaxespad=0,
            )
        how += " A number on an edge takes the step to its left." * any(map(_steps_of, self.terms))
        self._write(_MARGIN, 28, title, room, FONT_SIZE + 3)
        self._write(_MARGIN, 50, how if self.terms else "No column helped.", room, FONT_SIZE)

    def drawn(self) -> Figure:
        self._heading()
        for term, corner in zip(self.terms, self.corners, strict=True):
            self._term(term, *corner)
        return self.figure


def points_figure(names: FigureNames, card: ScorecardReader) -> Figure:
    """All panels have one scale. A number's steps are equally wide, whatever they span."""
    return _Drawing(names, card).drawn()
