"""One colour-blind-safe style for every figure, whatever the user's matplotlibrc says."""

import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import LoadFlags
from PIL import Image

from treeport.report.figures import fonts
from treeport.report.figures.png import as_png
from treeport.report.figures.renderer import Canvas

# Okabe and Ito's palette, then two of Paul Tol's.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#332288", "#882255", "#777777"]  # fmt: skip  # noqa: E501
BLUE, ORANGE = COLOURS[:2]
VERMILION = COLOURS[5]
INK, GREY, FAINT = "#1c2530", "#7b8794", "#e3e7eb"
FONT_SIZE = 12  # pixels, as are all lengths
SHARPNESS = 1.5  # image pixels to a pixel


class FigureNames(NamedTuple):
    """The names that a model's figures put in their titles and labels."""

    model: str
    target: str
    classes: dict[int, str]  # those that are shown, by name; none in a regression


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def line_style(index: int) -> dict[str, Any]:
    """Lines differ in more than colour, for print."""
    return {"color": colour(index), "linestyle": ("-", "--", "-.", ":")[index % 4]}


@cache
def use_style() -> None:
    matplotlib.rcdefaults()
    # Only fonts that ship with the packages, so that every machine draws the same pixels.
    manager = font_manager.fontManager
    manager.ttflist = []
    manager.addfont(fonts.MAIN)
    manager.addfont(fonts.FALLBACK)
    matplotlib.rcParams.update(
        {
            "font.family": ["DejaVu Sans", manager.ttflist[-1].name],
            "font.size": FONT_SIZE,
            "text.parse_math": False,  # $5-$10 is text
            "text.hinting": "no_hinting",  # much quicker, and no less sharp at this resolution
            "text.color": INK,
            "axes.labelcolor": INK,
            "axes.edgecolor": GREY,
            "axes.titlesize": FONT_SIZE + 1,
            "axes.titley": 1.0,  # a fixed position spares measuring every tick again
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "axes.formatter.limits": (-5, 9),
            "grid.color": FAINT,
            "legend.frameon": False,
            "legend.fontsize": FONT_SIZE - 1,
            "lines.linewidth": 2,
        }
    )
    for ticks in ("xtick", "ytick"):
        matplotlib.rc(ticks, color=GREY, labelcolor=INK, labelsize=FONT_SIZE - 1)


@cache
def _advance(character: str) -> float:
    font = font_manager.get_font(fonts.MAIN)
    if not font.get_char_index(ord(character)):
        return 1.0  # the fallback's glyphs are square
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def text_width(text: str, size: float = FONT_SIZE) -> float:
    return sum(map(_advance, text)) * size * 1.03


def shortened(text: str, width: float, size: float = FONT_SIZE) -> str:
    """Cut from the middle, since long names often differ only at the end."""
    kept = min(len(text), int(width))
    short = text
    while text_width(short, size) > width and kept > 2:
        kept -= 1
        short = f"{text[: kept - kept // 3].rstrip()}…{text[len(text) - kept // 3 :].lstrip()}"
    return short


def told_apart(texts: Sequence[str], width: float, size: float = FONT_SIZE) -> list[str]:
    """Shortened so that no two look alike: by dropping the start they share, or else numbered."""
    short = [shortened(text, width, size) for text in texts]
    for label in [label for label, count in Counter(short).items() if count > 1]:
        alike = [index for index, text in enumerate(short) if text == label]
        shared = texts[alike[0]]
        while not all(texts[index].startswith(shared) for index in alike):
            shared = shared[:-1]
        start = shared.rfind(" ") + 1 or len(shared)
        for index in alike:
            short[index] = shortened(f"…{texts[index][start:]}", width, size)
    if len(set(short)) == len(short):
        return short
    return [shortened(f"{index}. {text}", width, size) for index, text in enumerate(texts, 1)]


def new_figure(width: float, height: float) -> Figure:
    """At 72 points to the inch, a point is a pixel."""
    use_style()
    return Figure((width / 72, height / 72), dpi=72 * SHARPNESS)


def save(figure: Figure, path: Path) -> None:
    canvas = Canvas(figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas.draw()
    size = canvas.get_width_height(physical=True)
    path.write_bytes(as_png(Image.frombuffer("RGBA", size, canvas.buffer_rgba())))
