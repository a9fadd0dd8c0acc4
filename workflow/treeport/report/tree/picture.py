"""Draws a laid-out tree as a matplotlib figure and as SVG."""

from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from treeport.report.figures.axes import QuickAxes
from treeport.report.figures.fonts import with_glyphs
from treeport.report.figures.style import GREY, INK, new_figure
from treeport.report.templating import render
from treeport.report.tree.layout import PADDING, Picture


def as_figure(picture: Picture) -> Figure:
    figure = new_figure(picture.width, picture.height)
    axes = figure.add_axes((0, 0, 1, 1), axes_class=QuickAxes)
    axes.set(xlim=(0, picture.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    axes.text(10, 22, picture.title, size=14)
    axes.add_collection(LineCollection(picture.edges, colors=GREY, linewidths=1))
    shapes = [
        FancyBboxPatch(
            (box.x, box.y - box.height / 2),
            box.width,
            box.height,
            boxstyle="round,pad=0,rounding_size=4",
            facecolor=box.shown.fill,
            edgecolor=INK if box.shown.is_end else GREY,
            linestyle="--" if box.shown.hidden_leaves else "-",
            linewidth=0.8,
        )
        for box in picture.boxes
    ]
    axes.add_collection(PatchCollection(shapes, match_original=True, zorder=2.5))
    for box in picture.boxes:
        for line, baseline, size in box.texts():
            axes.text(box.x + PADDING, baseline, line, size=size)
    return figure


def as_svg(picture: Picture) -> str:
    """Its text stays text, so it can be searched."""
    return with_glyphs(
        render("tree/picture.svg", picture=picture, padding=PADDING, ink=INK, grey=GREY)
    )
