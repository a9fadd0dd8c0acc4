"""matplotlib's Agg renderer, with quicker text.

matplotlib lays each text out twice, and draws it a glyph at a time. That is half of a figure's
cost. Here a text is drawn whole and kept, since the models' figures share most of their labels.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font, LoadFlags

from treeport.report.figures import fonts
from treeport.trees.compiled import Array


class _DrawnText(NamedTuple):
    """Lengths are in the image's pixels."""

    ink: Array  # how much of each pixel it covers, from 0 to 255
    start: float  # from the left edge of `ink`
    baseline: int  # from its top edge
    width_height_descent: tuple[float, float, float]


def _font_with(text: str, size: float, dpi: float) -> FT2Font:
    font = font_manager.get_font([fonts.MAIN, fonts.FALLBACK])
    font.clear()
    font.set_size(size, dpi)
    font.set_text(text, flags=LoadFlags.NO_HINTING)
    return font


@lru_cache
def _space_width(size: float, dpi: float) -> float:
    return _font_with(" ", size, dpi).get_width_height()[0] / 64


@lru_cache
def _line_metrics(size: float) -> tuple[float, ...]:
    """The ascent, the descent and the gap between lines, for a size in the image's pixels."""
    font = font_manager.get_font(fonts.MAIN)
    table: Any = font.get_sfnt_table("OS/2")
    lengths = table["sTypoAscender"], -table["sTypoDescender"], table["sTypoLineGap"]
    return tuple(length * size / font.units_per_EM for length in lengths)


@lru_cache(2000)
def _drawn(text: str, size: float, dpi: float) -> _DrawnText:
    space = _space_width(size, dpi)
    font = _font_with(f" {text} ", size, dpi)  # a glyph at the image's edge would be a pixel off
    font.draw_glyphs_to_bitmap()
    width, height, descent = (part / 64 for part in (*font.get_width_height(), font.get_descent()))
    baseline, extent = math.floor(height - descent) + 1, (width - 2 * space, height, descent)
    return _DrawnText(np.array(font.get_image()), space, baseline, extent)


class Renderer(RendererAgg):
    """For plain text in the fonts of `use_style`."""

    def _get_font_height_metrics(self, prop: Any) -> tuple[float, ...]:
        return _line_metrics(prop.get_size_in_points() * self.dpi / 72)

    def get_text_width_height_descent(
        self, s: str, prop: Any, ismath: Any
    ) -> tuple[float, float, float]:
        return _drawn(s, prop.get_size_in_points(), self.dpi).width_height_descent

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        ink, start, baseline, _ = _drawn(s, prop.get_size_in_points(), self.dpi)
        if angle:
            ink, left, bottom = np.rot90(ink), x - baseline, y + start
        else:
            left, bottom = x - start, y - baseline + len(ink)
        *colour, opacity = gc.get_rgb()
        image = np.empty((*ink.shape, 4), np.uint8)
        image[..., :3], image[..., 3] = np.round(np.multiply(colour, 255)), ink[::-1] * opacity
        self.draw_image(gc, round(left), int(self.height) - round(bottom), image)


class Canvas(FigureCanvasAgg):
    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self.renderer = Renderer(*self.get_width_height(physical=True), figure.dpi)

    def get_renderer(self) -> RendererAgg:
        return self.renderer
