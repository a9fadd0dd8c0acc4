"""Figures of a model's columns: importance, SHAP values and partial dependence."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from treeport.explain.dependence import Dependence
from treeport.explain.explanation import Explanation
from treeport.explain.value_groups import describe
from treeport.models.fitted.model import Model
from treeport.models.trainer import Task
from treeport.report.charts import FARTHEST_DRAWN
from treeport.report.figures.axes import place_ticks
from treeport.report.figures.panels import Panels, margin_for, plain_numbers, rows_of
from treeport.report.figures.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    FigureNames,
    colour,
    line_style,
    text_width,
    told_apart,
)
from treeport.table.columns.column import DATE, Column
from treeport.trees.compiled import Array
from treeport.wording import metric_title

_MOST_BARS = 20
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("low to high", [BLUE, "#c9ccd1", ORANGE])
_PALE, _MARKERS = "#c3ccd5", "osD^v<>P*"
_NAMED_LEVELS = 4
_KEY_LINE, _KEY_GAP = 340, 18


def importance(names: FigureNames, explanation: Explanation) -> Figure:
    table = explanation.importance
    # In a wide table, the columns that a model never uses would crowd out those that it does.
    used = [row for row in table if row.impurity or len(table) <= _MOST_BARS // 2]
    shown = used[:_MOST_BARS] or table[:1]
    panels = rows_of([row.column for row in shown], legend_lines=2)
    axes, positions = panels.axes[0], np.arange(len(shown))
    value, low, high = np.transpose(
        [(row.permutation, row.permutation_low, row.permutation_high) for row in shown]
    )
    if np.isnan(value).all():
        axes.text(0.5, 0.5, "Undefined on these test rows", ha="center", transform=axes.transAxes)
    shades = [BLUE if row.is_important else _PALE for row in shown]
    axes.barh(positions, np.nan_to_num(value), 0.68, color=shades)
    axes.hlines(positions, low, high, color=INK, linewidth=1.3)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.use_sticky_edges = False
    top = f", the top {len(shown)} of {len(table)}" * (len(shown) < len(table))
    panels.label(
        axes,
        f"What matters to {names.model}{top}",
        f"Drop in test {metric_title(explanation.metric)} when the column is shuffled",
    )
    handles = [
        Line2D([], [], color=shade, linewidth=9, solid_capstyle="butt") for shade in (BLUE, _PALE)
    ]
    panels.legend(handles, ["Important: the 95% interval lies above 0", "Not clearly important"])
    return panels.figure


def _uses_entropy(model: Model) -> bool:
    if not model.is_classifier or "criterion" not in model.params:
        return False
    trainer = model.kind.trainer(Task(np.arange(model.ensemble.n_outputs), seed=0))
    return trainer.updated({"criterion": model.params["criterion"]}).uses_entropy


def impurity_figure(model: Model) -> Figure:
    """Impurity importance, which needs no rows: what each column's splits gained in training."""
    importance, used = model.impurity_importance(_uses_entropy(model)), model.cleaning.used
    shown = sorted(used, key=lambda index: -importance[index])[:_MOST_BARS]
    panels = rows_of([model.cleaning.columns[index].name for index in shown])
    axes = panels.axes[0]
    axes.barh(range(len(shown)), importance[shown], 0.68, color=BLUE)
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
    top = f", top {len(shown)} of {len(used)}" if len(shown) < len(used) else ""
    panels.label(
        axes,
        f"{model.kind.title} for {model.target.name}{top}",
        "Proportion of the splits' gain on the training rows",
    )
    return panels.figure


def _swarm_offsets(values: Array, span: float) -> Array:
    """Dots that would cover each other stack outwards from their row's centre line."""
    bins = np.round(values / (span or 1) * 110)
    order = np.argsort(bins, kind="stable")
    rank = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    offsets = np.empty(len(bins))
    offsets[order] = (rank + 1) // 2 * np.where(rank % 2, 1, -1)
    return offsets * min(0.07, 0.4 / max(np.abs(offsets).max(), 1))


def _dot_colours(column: Column, values: Array) -> Array:
    known = ~np.isnan(values) & (values < (len(column.levels) or np.inf))
    if not column.has_levels:
        shades = _LOW_TO_HIGH(np.where(known, values, 0.0))
    elif len(column.levels) <= _NAMED_LEVELS:
        shades = to_rgba_array(COLOURS)[np.where(known, values, 0).astype(int)]
    else:
        shades = np.repeat(to_rgba_array(GREY), len(values), axis=0)
    return np.where(known[:, None], shades, to_rgba_array(INK))


def _quantity(names: FigureNames, of_several: str = "", scale: str = "") -> str:
    """What a model's outputs are or, on a `scale` such as log-odds, its raw scores."""
    what = scale or "probability"
    if len(names.classes) == 1:
        return f"{what} of {next(iter(names.classes.values()))}"
    if names.classes:
        return what + of_several
    return f"{scale} of {names.target}" if scale else names.target


class _KeyEntry(NamedTuple):
    text: str
    colour: str
    x: float  # from the key's left end
    y: float  # from the middle of its row, in rows


def _key(column: Column) -> list[_KeyEntry]:
    """What the colours of a column's dots mean: on one line if they fit, or else on two."""
    texts, shades = ["early", "late"] if column.kind == DATE else ["low", "high"], COLOURS
    if len(column.levels) > _NAMED_LEVELS:
        texts, shades = [f"{len(column.levels):,} categories"], [GREY]
    elif column.has_levels:
        texts = told_apart(column.levels, _KEY_LINE / math.ceil(len(column.levels) / 2), 10)
    widths = [text_width(text, 10) + _KEY_GAP for text in texts]
    n_lines, entries, x = 1 if sum(widths) <= _KEY_LINE / 2 else min(len(texts), 2), [], 0.0
    for first in range(0, len(texts), n_lines):
        for line, text in enumerate(texts[first : first + n_lines]):
            y = (line - (n_lines - 1) / 2) * 0.38
            entries.append(_KeyEntry(text, shades[first + line], x, y))
        x += max(widths[first : first + n_lines])
    return entries


def beeswarm(names: FigureNames, explanation: Explanation) -> Figure:
    swarms = explanation.swarms
    keys = [_key(swarm.column) for swarm in swarms]
    key_width = max(entry.x + text_width(entry.text, 10) for key in keys for entry in key)
    columns = [swarm.column.name for swarm in swarms]
    panels = rows_of(columns, 400, 34, right=key_width + _KEY_GAP + 8)
    axes, span = panels.axes[0], np.ptp([swarm.shap for swarm in swarms])
    x = np.concatenate([swarm.shap for swarm in swarms])
    y = np.concatenate([row + _swarm_offsets(swarm.shap, span) for row, swarm in enumerate(swarms)])
    shades = [_dot_colours(swarm.column, swarm.values) for swarm in swarms]
    axes.axvline(0, color=GREY, linewidth=1)
    axes.scatter(x, y, s=11, c=np.concatenate(shades), linewidths=0, alpha=0.85)
    beside, marks = axes.get_yaxis_transform(), []
    for row, key in enumerate(keys):
        for entry in key:
            left, level = 414 + entry.x, row + entry.y
            marks.append((left / 400, level, entry.colour))
            axes.text((left + 6) / 400, level, entry.text, transform=beside, va="center", size=10)
    across, down, shades_of_marks = zip(*marks, strict=True)
    axes.scatter(
        across, down, s=30, c=list(shades_of_marks), linewidths=0, transform=beside, clip_on=False
    )
    effect = f"Effect on the {_quantity(names, ' of the predicted class', explanation.shap_scale)}"
    panels.label(axes, f"SHAP values of {names.model}, one dot a test row", effect)
    return panels.figure


def _dependence_axis(axes: Axes, curve: Dependence, width: float) -> Array:
    """Where each group lies. Among numbers, the missing value has no place."""
    column, groups = curve.column, curve.groups
    if column.has_levels or len(groups) < 3:
        texts = [describe(column, [group]) for group in groups]
        slanted = any(text_width(text, 10) > width / len(texts) - 4 for text in texts)
        labels = told_apart(texts, 72 if slanted else width, 10)
        place_ticks(axes.xaxis, range(len(groups)), labels, size=10, is_slanted=slanted)
        axes.set_xlim(-0.5, max(len(groups), 1) - 0.5)
        return np.arange(len(groups))
    grid = np.array([group.value for group in groups])
    grid[np.abs(grid) > FARTHEST_DRAWN] = np.nan
    if column.kind == DATE:
        ends = np.unique(np.quantile([np.nanmin(grid), np.nanmax(grid)], [0.15, 0.85]))
        place_ticks(axes.xaxis, ends, [column.text(end)[:16] for end in ends], size=10)
    else:
        plain_numbers(axes.xaxis, 4)
        if column.whole:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    return grid


def dependence(names: FigureNames, explanation: Explanation) -> Figure:
    """A line for each shown class, or for the one number."""
    curves, outputs = explanation.dependence, names.classes or {0: ""}
    quantity = _quantity(names)
    means = [curve.means[:, list(outputs)] for curve in curves]
    heights = np.concatenate(means, axis=None)
    low, high = (heights.min(), heights.max()) if len(heights) else (0.0, 1.0)
    pad, several = (high - low) * 0.08 or abs(high) * 0.05 or 0.05, len(outputs) > 1
    panels = Panels(len(curves), (235, 140), margin_for([low, high]), 2, len(outputs) * several)
    for axes, curve, lines in zip(panels.axes, curves, means, strict=True):
        x = _dependence_axis(axes, curve, 235)
        has_dots = curve.column.has_levels or len(x) < 3
        for index, line in enumerate(lines.T):
            dots: dict[str, Any] = {"marker": _MARKERS[index], "linestyle": ""} if has_dots else {}
            axes.plot(x, line, **line_style(index) | dots)
            if len(x) and np.isnan(x[-1]) and not curve.groups[-1].is_ordered:
                edge = axes.get_yaxis_transform()
                axes.plot(1, line[-1], "x", color=colour(index), transform=edge, clip_on=False)
        axes.set_ylim(low - pad, high + pad)
        axes.grid(axis="y")
        plain_numbers(axes.yaxis, 4)
        panels.label(axes, curve.column.name, y=quantity)
    if several:
        handles = [Line2D([], [], marker=_MARKERS[i], **line_style(i)) for i in range(len(outputs))]
        panels.legend(handles, list(outputs.values()))
    return panels.figure
