"""Draws the workflow's figures in the user's process, without changing matplotlib's settings."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from treeport.explain.points import ScorecardReader
from treeport.explain.tree_reader import TreeReader
from treeport.models.fitted.model import Model
from treeport.report.figures import fonts
from treeport.report.figures.column_figures import impurity_figure
from treeport.report.figures.points_figure import points_figure
from treeport.report.figures.style import COLOURS, SHARPNESS, FigureNames, use_style
from treeport.report.tree.layout import boxes_of, lay_out, tree_title
from treeport.report.tree.picture import as_figure
from treeport.table.text.labels import class_names, spoken_classes


@contextmanager
def _style_for_a_while() -> Iterator[None]:
    users_fonts = fontManager.ttflist
    use_style.cache_clear()
    try:
        with matplotlib.rc_context():
            yield
    finally:
        use_style.cache_clear()
        # The figure is drawn later, and still needs its fallback font then.
        fallback = str(fonts.FALLBACK)
        fontManager.ttflist = [font for font in users_fonts if font.fname != fallback]
        fontManager.addfont(fallback)


def _as_png(figure: Figure) -> tuple[bytes, dict[str, int]]:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi="figure")
    return image.getvalue(), {"width": round(figure.bbox.width / SHARPNESS)}


def _figure_names(model: Model, names: list[str]) -> FigureNames:
    shown = list(range(len(names)))[: len(COLOURS)] if model.positive is None else [model.positive]
    target = model.target.name
    return FigureNames(model.kind.title, target, spoken_classes(names, shown, target))


def model_figure(model: Model, labels: Mapping[Any, str]) -> Figure:
    names = class_names(model.target.levels, labels)
    with _style_for_a_while():
        if model.kind.has_rules:
            title = tree_title(model.kind.title, model)
            figure = as_figure(lay_out(boxes_of(TreeReader(model), names), title))
        elif model.kind.has_points:
            figure = points_figure(_figure_names(model, names), ScorecardReader(model))
        else:
            figure = impurity_figure(model)
    # Until pyplot has made a figure, a notebook shows only those that have this method.
    figure._repr_png_ = partial(_as_png, figure)  # type: ignore[attr-defined]
    return figure
